format: 1
id: wasm
name: WebAssembly
extensions: [.wasm, .wat]
source: main.wat
compile:
  command: [/usr/bin/bash, /opt/stockade/check.sh, "{entry}"]
  artifact: /build/.module
  cpu_ms: 30000
  wall_ms: 90000
  memory_mb: 1024
run:
  # Without --force-interpreter, WasmEdge runs machine code that it finds in a custom section.
  command: [/usr/bin/wasmedge, run, --force-interpreter, /build/.module]
  overhead_mb: 64
  overhead_ms: 500
  processes: 16
