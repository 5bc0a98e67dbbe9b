/- Reads a source as one term, and refuses the syntax whose elaboration could run its author's code. -/
import Lean
open Lean Elab

namespace Stockade

/-- The name that the term gets. Its auxiliary declarations lie below it. -/
def termName : Name := `term

/-- The lines of a written list, without comments. -/
def readList (name : String) : IO (Std.HashSet String) := do
  let lines ← IO.FS.lines ("/opt/stockade/" ++ name)
  return .ofArray (lines.filter fun line => !line.isEmpty && !line.startsWith "#")

def refuse (reason : String) : IO α := throw (IO.userError reason)

def parseTerm (env : Environment) (input : Parser.InputContext) : IO Syntax := do
  let parser := Parser.andthenFn Parser.whitespace (Parser.categoryParserFnImpl `term)
  let state := parser.run input { env, options := {} } (Parser.getTokenTable env)
    (Parser.mkParserState input.inputString)
  if !state.allErrors.isEmpty then refuse (state.toErrorMsg input)
  if !input.atEnd state.pos then
    refuse ((state.mkError "the end: the source must be exactly one term").toErrorMsg input)
  return state.stxStack.back

/-- Reducing these makes the elaborator and the kernel run compiled code. -/
def evaluators : List String := ["reduceBool", "reduceNat", "ofReduceBool", "ofReduceNat"]

/-- Whether a node is a term, a tactic, a command or the like, and not just a part of one. -/
def isConstruct (env : Environment) (kind : Name) : Bool :=
  (Parser.parserExtension.getState env).categories.foldl (init := false)
    fun found _ category => found || category.kinds.contains kind

/-- Parts of allowed constructs that would add attributes, or have their arguments evaluated. -/
def refusedParts : List Name := [
  ``Parser.Term.attributes, ``Parser.Command.docComment, ``Parser.Tactic.configItem,
  ``Parser.Tactic.posConfigItem, ``Parser.Tactic.negConfigItem, ``Parser.Tactic.valConfigItem,
  ``Parser.Tactic.config]

def syntaxFault (env : Environment) (allowed : Std.HashSet String) : Syntax → Option String
  | .ident _ _ name _ =>
    if name.components.any (evaluators.contains ·.getString!) then
      s!"the constant `{name}` is not allowed: it runs code while the term is checked"
    else none
  | node@(.node _ kind _) =>
    if refusedParts.contains kind || isConstruct env kind && !allowed.contains kind.toString then
      let word := (node.find? (·.isAtom)).map (·.getAtomVal) |>.getD ""
      s!"`{word}` is not allowed in a pure function (the syntax {kind})"
    else if kind == ``Parser.Term.letRecDecl then do
      -- The compiler gives names such as `f._unsafe_rec` a meaning.
      let name := (← node.find? (·.isIdent)).getId
      guard name.isInternal
      s!"the name `{name}` is not allowed: that of a `let rec` cannot start with an underscore"
    else none
  | _ => none

def checkSyntax (env : Environment) (input : Parser.InputContext) (term : Syntax) : IO Unit := do
  let allowed ← readList "syntax.txt"
  for node in term.topDown do
    if let some fault := syntaxFault env allowed node then
      let place := input.fileMap.toPosition (node.getPos?.getD 0)
      refuse s!"{input.fileName}:{place.line}:{place.column}: {fault}"

/-- Returns the environment with the term as a definition, checked by the kernel and compiled. -/
def elaborate (env : Environment) (input : Parser.InputContext) : IO Environment := do
  let term ← parseTerm env input
  checkSyntax env input term
  let define : Command.CommandElabM Unit := withRef term do
    let string := mkCIdent ``String
    Command.elabCommand (← `(def $(mkIdent termName) : $string → $string := $(⟨term⟩)))
  let options := (Elab.async.set {} false).setBool `autoImplicit false
  let context : Command.Context :=
    { fileName := input.fileName, fileMap := input.fileMap, snap? := none, cancelTk? := none }
  match ← (define context |>.run (Command.mkState env {} options)).toBaseIO with
  | .error error => refuse (← error.toMessageData.toString)
  | .ok (_, state) =>
    let errors := state.messages.toList.filter (·.severity == .error)
    if !errors.isEmpty then refuse (String.join (← errors.mapM (·.toString)))
    return state.env

end Stockade
