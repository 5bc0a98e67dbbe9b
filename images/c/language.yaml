format: 1
id: c
name: C
extensions: [.c]
source: main.c
env: {LANG: C.UTF-8}
judge0:
  ids: [50, 48, 49, 75, 103, 104, 110]
  archived_ids: [4, 5, 6, 7, 8, 9]
piston:
  name: c
  aliases: [gcc]
compile:
  # A heap that grows 4 MiB at a time spares the compiler system calls, which are dear in gVisor.
  command: [/usr/bin/env, GLIBC_TUNABLES=glibc.malloc.top_pad=0x400000,
            /usr/bin/gcc, -std=gnu17, -O2, -DONLINE_JUDGE, -fno-use-linker-plugin,
            -fuse-ld=gold, -fmax-errors=20, -iquote, ., -o, /build/program, "{options}",
            -x, c, "{sources}", -lm]
  options: [-O0, -O1, -O2, -O3, -Os, -g, -w, -Wall, -Wextra, -Wpedantic, -pedantic, -Wshadow,
            -Wconversion, -Werror, -DNDEBUG, -DONLINE_JUDGE, -lm, -pthread, -lpthread,
            -std=c89, -std=c90, -std=c99, -std=c11, -std=c17, -std=c23, -std=gnu89, -std=gnu99,
            -std=gnu11, -std=gnu17, -std=gnu23, -fpermissive]
  artifact: /build/program
  cpu_ms: 20000
  wall_ms: 60000
  memory_mb: 512
run:
  command: [/build/program]
  processes: 64
