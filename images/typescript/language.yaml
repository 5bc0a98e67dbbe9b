format: 1
id: typescript
name: TypeScript
extensions: [.ts, .mts, .cts]
source: main.ts
env: {LANG: C.UTF-8}
judge0:
  ids: [74, 94, 101]
  source: script.ts
piston:
  name: typescript
  aliases: [ts, node-ts, tsc]
compile:
  # Any V8 flag here would make V8 reject the code cache that recipe.sh saves.
  command: [/usr/bin/node, --snapshot-blob=/opt/stockade/node.snapshot,
            /opt/stockade/transpile.js, /build/program, "{entry}", "{sources}"]
  artifact: /build/program
  cpu_ms: 20000
  wall_ms: 60000
  memory_mb: 1024
run:
  command: [/usr/bin/node, "--max-old-space-size={memory_mb}", --stack-size=64000,
            --v8-pool-size=1, --enable-source-maps, --snapshot-blob=/opt/stockade/node.snapshot,
            /build/program/.entry]
  overhead_mb: 64
  overhead_ms: 400
  processes: 64
  out_of_memory_text: JavaScript heap out of memory
shared:
  command: [/usr/bin/node, "--max-old-space-size={memory_mb}", --max-semi-space-size=4,
            --stack-size=64000, --v8-pool-size=1, --disallow-code-generation-from-strings,
            --experimental-vm-modules, --no-warnings, --snapshot-blob=/opt/stockade/node.snapshot,
            /opt/stockade/harness.js, /build/program/.entry]
