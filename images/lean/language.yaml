format: 1
id: lean
name: Lean (pure functions)
extensions: [.lean]
source: main.lean
optional: true
# A panic would otherwise go on with a default value, and so write a wrong line.
env: {LEAN_ABORT_ON_PANIC: "1", LEAN_BACKTRACE: "0", LEAN_NUM_THREADS: "1"}
compile:
  command: [/opt/lean/pure, check, "{entry}"]
  cpu_ms: 60000
  wall_ms: 180000
  memory_mb: 1536
run:
  command: [/opt/lean/pure, map, "{entry}"]
  overhead_mb: 768
  overhead_ms: 20000
  processes: 32
  out_of_memory_text: out of memory
