import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.StreamTokenizer;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Scanner;
import java.util.StringTokenizer;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Uses what short programs commonly do, so that the image can archive those classes. */
public final class WarmUp {
    private WarmUp() {
    }

    public static void main(String[] args) throws IOException {
        BufferedReader reader = new BufferedReader(new InputStreamReader(System.in));
        PrintWriter out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out)));
        out.println(new StreamTokenizer(reader).nextToken());
        out.println(new Scanner(System.in).hasNext());
        Scanner words = new Scanner("1 2 3.5 a\nb c\n");
        out.printf("%d %5d %.2f %s%n", words.nextInt(), words.nextLong(), words.nextDouble(),
                words.next() + words.nextLine());
        out.println(new StringTokenizer("a b").nextToken());

        int[] numbers = Arrays.stream("3 1 2".split("\\s+")).mapToInt(Integer::parseInt).toArray();
        Arrays.sort(numbers);
        List<Integer> list = new ArrayList<>(Arrays.stream(numbers).boxed().toList());
        Collections.shuffle(list, new Random());
        list.sort(Comparator.comparingInt(number -> -number));
        out.println(list.stream().filter(number -> number > 1).sorted().map(String::valueOf)
                .collect(Collectors.joining(" ")));
        out.println(List.of(new TreeSet<>(list), new PriorityQueue<>(list), new ArrayDeque<>(list),
                new LinkedList<>(list)));
        out.println(new BigDecimal(BigInteger.TEN.pow(30)).add(BigDecimal.ONE));
        out.flush();
    }
}
