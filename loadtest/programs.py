"""One problem, solved in each language: read n and n integers, and print their median plus SALT."""

import random

from rig import Json, io_tests, job

MEDIAN = {
    "c": """#include <stdio.h>
#include <stdlib.h>

static int order(const void *a, const void *b) {
    long x = *(const long *)a, y = *(const long *)b;
    return (x > y) - (x < y);
}

int main(void) {
    int n;
    if (scanf("%d", &n) != 1) return 1;
    long *values = malloc(n * sizeof *values);
    for (int i = 0; i < n; i++)
        if (scanf("%ld", &values[i]) != 1) return 1;
    qsort(values, n, sizeof *values, order);
    printf("%ld\\n", values[n / 2] + SALT);
}
""",
    "cpp": """#include <bits/stdc++.h>
using namespace std;

int main() {
    int n;
    cin >> n;
    vector<long long> values(n);
    for (auto &value : values) cin >> value;
    sort(values.begin(), values.end());
    cout << values[n / 2] + SALT << "\\n";
}
""",
    "rust": """fn main() {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    let mut values: Vec<i64> =
        text.split_whitespace().skip(1).map(|word| word.parse().unwrap()).collect();
    values.sort();
    println!("{}", values[values.len() / 2] + SALT);
}
""",
    "go": """package main

import ("bufio"; "fmt"; "os"; "sort")

func main() {
    in := bufio.NewReader(os.Stdin)
    var n int
    fmt.Fscan(in, &n)
    values := make([]int, n)
    for i := range values {
        fmt.Fscan(in, &values[i])
    }
    sort.Ints(values)
    fmt.Println(values[n/2] + SALT)
}
""",
    "java": """import java.util.*;

public class Main {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        long[] values = new long[in.nextInt()];
        for (int i = 0; i < values.length; i++) values[i] = in.nextLong();
        Arrays.sort(values);
        System.out.println(values[values.length / 2] + SALT);
    }
}
""",
    "python": """n = int(input())
values = sorted(map(int, input().split()))
print(values[n // 2] + SALT)
""",
    "javascript": """const words = require("fs").readFileSync(0, "utf8").trim().split(/\\s+/);
const [n, ...values] = words.map(Number);
console.log(values.sort((a, b) => a - b)[n >> 1] + SALT);
""",
}
ONE_LINE = {
    "python": "print(SALT * 7)\n",
    "javascript": "console.log(SALT * 7);\n",
    "c": 'int printf(const char *, ...); int main(void) { printf("%d\\n", SALT * 7); }\n',
}


def submission(language: str, salt: int, tests: int = 20) -> Json:
    """Each salt has its own source, inputs and answers."""
    draw = random.Random(salt)
    lists = [[draw.randrange(10**9) for _ in range(200)] for _ in range(tests)]
    body: Json = job(MEDIAN[language].replace("SALT", str(salt)), language, tests=io_tests(*[
        (f"{len(values)}\n{' '.join(map(str, values))}\n",
         f"{sorted(values)[len(values) // 2] + salt}\n") for values in lists]))
    return body


def one_line(language: str, salt: int) -> Json:
    body: Json = job(ONE_LINE[language].replace("SALT", str(salt)), language,
                     tests=io_tests(("", f"{salt * 7}\n")))
    return body
