format: 1
id: java
name: Java
extensions: [.java]
source: Main.java
env: {LANG: C.UTF-8}
judge0:
  ids: [62, 91]
  archived_ids: [26, 27, 28]
piston:
  name: java
compile:
  command: [/usr/bin/java, "-XX:SharedArchiveFile=/opt/stockade/compile.jsa", "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xlog:disable", -Xmx512m, -Xss64m,
            "-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0",
            "-XX:-UseContainerSupport",
            -cp, /opt/stockade/compile.jar, Compile, /build/program, "{entry}", "{sources}"]
  artifact: /build/program
  cpu_ms: 30000
  wall_ms: 90000
  memory_mb: 1024
run:
  # NewRatio lets one array fill 7/8 of the heap. The JVM's own messages stay out of stdout.
  # An archive that is not relocated is mapped, where otherwise every page would be rewritten.
  command: [/usr/bin/java, "-Xmx{memory_mb}m", "-Xms{memory_mb}m", -Xss256m, "-XX:+UseSerialGC",
            "-XX:NewRatio=7", "-XX:ActiveProcessorCount=1", "-XX:-UsePerfData",
            "-XX:+ExitOnOutOfMemoryError", "-XX:+DisplayVMOutputToStderr", "-Xlog:disable",
            "-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0",
            "-XX:-UseContainerSupport", "-XX:SharedArchiveFile=/opt/stockade/run.jsa",
            -cp, /build/program, "@/build/program/main-class"]
  overhead_mb: 96
  overhead_ms: 500
  processes: 128
  out_of_memory_text: java.lang.OutOfMemoryError
