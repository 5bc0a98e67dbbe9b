# shellcheck shell=bash disable=SC2034,SC2154
packages=(openjdk-21-jdk-headless)
omit=(ca-certificates-java java-common util-linux libnss3 libpcsclite1)

configure() {
    local home=("$root"/usr/lib/jvm/java-21-openjdk-*)
    rm -rf "${home[0]}"/{jmods,man,lib/ct.sym,lib/server/*.jsa}
    ln -s "${home[0]#"$root"}"/bin/{java,javac,jar} "$root/usr/bin"
    inside java -Xshare:dump -XX:+UseG1GC
}

# Builds the compile step. Then archives the classes that it loads while compiling, and those that
# WarmUp.java loads. Only G1 also archives the objects made at start-up; any collector can read them.
finish() {
    # shellcheck disable=SC2016 # The inner shell expands them.
    inside sh -ec '
        cd /opt/stockade
        javac -Xlint:all -Werror -d /tmp/classes Compile.java
        jar --create --file compile.jar -C /tmp/classes .
        java -Xshare:off -XX:DumpLoadedClassList=/tmp/compile.list -cp /opt/stockade/compile.jar \
            Compile /tmp/out WarmUp.java WarmUp.java Compile.java
        java -Xshare:off -XX:DumpLoadedClassList=/tmp/run.list -cp /tmp/out WarmUp
        dump="java -Xshare:dump -XX:+UseG1GC -Xmx256m"
        $dump -XX:SharedClassListFile=/tmp/compile.list -XX:SharedArchiveFile=compile.jsa \
            -cp /opt/stockade/compile.jar
        sed "s/ id: .*//; /WarmUp/d" /usr/lib/jvm/java-21-openjdk-*/lib/classlist /tmp/run.list \
            >/tmp/jdk.list
        $dump -XX:SharedClassListFile=/tmp/jdk.list -XX:SharedArchiveFile=run.jsa'
}

version() {
    inside java --version | awk 'NR == 1 { print $2 }'
}
