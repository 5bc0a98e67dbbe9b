format: 1
id: javascript
name: JavaScript
extensions: [.js, .mjs, .cjs]
source: main.js
env: {LANG: C.UTF-8}
judge0:
  ids: [63, 93, 97, 102]
  archived_ids: [29, 30]
  source: script.js
piston:
  name: javascript
  aliases: [js, node-js, node-javascript]
run:
  command: [/usr/bin/node, "--max-old-space-size={memory_mb}", --stack-size=64000,
            --v8-pool-size=1, --snapshot-blob=/opt/stockade/node.snapshot, "{entry}"]
  overhead_mb: 64
  overhead_ms: 400
  processes: 64
  out_of_memory_text: JavaScript heap out of memory
shared:
  command: [/usr/bin/node, "--max-old-space-size={memory_mb}", --max-semi-space-size=4,
            --stack-size=64000, --v8-pool-size=1, --disallow-code-generation-from-strings,
            --experimental-vm-modules, --no-warnings, --snapshot-blob=/opt/stockade/node.snapshot,
            /opt/stockade/harness.js, "{entry}"]
