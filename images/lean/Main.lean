/-
The program `pure`.
  pure check FILE   fails unless FILE is a pure function
  pure map FILE     checks it in the same way, and applies it to each line of stdin
  pure recheck      holds the written lists against the library
`map` takes nothing over from `check`, so no file that the compile step leaves can matter.
-/
import Audit
open Lean Stockade

/-- `stockade map` knows this exit code. -/
def badInput : UInt32 := 65

def withoutMark (text : String) : String := (text.dropPrefix "\uFEFF").toString

/-- Only `Init`: without Lean's own modules, a term has no means to define an elaborator. -/
unsafe def loadLibrary : IO Environment := do
  searchPathRef.set ["/opt/lean/lib"]
  enableInitializersExecution
  importModules #[{ module := `Init }] {} (leakEnv := true) (loadExts := true)

unsafe def check (path : String) : IO Environment := do
  let some source := String.fromUTF8? (← IO.FS.readBinFile path) | refuse "the term is not UTF-8"
  let library ← loadLibrary
  let name := (path.dropPrefix "./").toString
  let env ← elaborate library (Parser.mkInputContext (withoutMark source).crlfToLf name)
  audit library env
  return env

def mapLines (function : String → String) : IO UInt32 := do
  let input ← (← IO.getStdin).readBinToEnd
  let output ← IO.getStdout
  let mut start := if input.extract 0 3 == "\uFEFF".toUTF8 then 3 else 0
  let mut number := 1
  while start < input.size do
    let stop := (input.findIdx? (· == '\n'.toUInt8) start).getD input.size
    let some line := String.fromUTF8? (input.extract start stop)
      | IO.eprintln s!"line {number} of the input is not UTF-8"
        return badInput
    output.putStrLn (function (line.dropSuffix "\r").toString)
    start := stop + 1
    number := number + 1
  output.flush
  return 0

unsafe def main (words : List String) : IO UInt32 := do
  try
    match words with
    | ["check", path] => discard (check path); return 0
    | ["map", path] =>
      mapLines (← IO.ofExcept ((← check path).evalConst (String → String) {} termName))
    | "map" :: _ => refuse "a pure function takes no arguments"
    | ["recheck"] => recheck (← loadLibrary); return 0
    | _ => refuse "usage: pure check FILE | map FILE | recheck"
  catch error =>
    IO.eprintln error
    return 1
