format: 1
id: rust
name: Rust
extensions: [.rs]
source: main.rs
env: {LANG: C.UTF-8}
judge0:
  ids: [73, 108]
  archived_ids: [42]
piston:
  name: rust
  aliases: [rs]
compile:
  # A heap that grows 4 MiB at a time spares the compiler system calls, which are dear in gVisor.
  command: [/usr/bin/env, GLIBC_TUNABLES=glibc.malloc.top_pad=0x400000,
            /usr/bin/rustc, --edition=2021, -O, --crate-name=program, --crate-type=bin,
            -Ccodegen-units=1, -Cstrip=symbols, -Clink-arg=-fno-use-linker-plugin,
            -Clink-arg=-fuse-ld=gold, -o, /build/program, "{options}", "{entry}"]
  options: [-Coverflow-checks=on, -Cdebug-assertions=on, -Awarnings, -Dwarnings]
  artifact: /build/program
  cpu_ms: 30000
  wall_ms: 90000
  memory_mb: 1024
run:
  command: [/build/program]
  processes: 64
  out_of_memory_text: "memory allocation of "
