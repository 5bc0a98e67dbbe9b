/- Walks every constant that a term reaches, and rechecks the written list of trusted ones. -/
import Term
open Lean

namespace Stockade

def standardAxioms : List Name := [``propext, ``Quot.sound, ``Classical.choice]

def effectRoots : List Name := [`IO, `EIO, `BaseIO, `ST, `EST, `Task, `Runtime]

def isEffect (name : Name) : Bool := effectRoots.contains (privateToUserName name).getRoot

def isAddedAxiom (info : ConstantInfo) : Bool :=
  info matches .axiomInfo _ && !standardAxioms.contains info.name

/-- How trusted.txt writes a constant whose code is not its definition. -/
def listEntry (env : Environment) (name : Name) : Option String :=
  match Compiler.getImplementedBy? env name with
  | some other => s!"{name} => {other}"
  | none => if isExtern env name then toString name else none

def constantFault (env : Environment) (trusted : Std.HashSet String) (info : ConstantInfo) :
    Option String :=
  if info.name == ``sorryAx then "it stands for `sorry`"
  else if info.isUnsafe then "it is unsafe"
  else if isEffect info.name || hasInitAttr env info.name then "it belongs to IO"
  else if isAddedAxiom info then "it is an axiom"
  else if (listEntry env info.name).any (!trusted.contains ·) then
    "its implementation is native or replaced, and is not on the trusted list"
  else none

/-- What a declaration mentions, and whatever the compiler puts in its place. -/
def successors (env : Environment) (info : ConstantInfo) : Array Name :=
  let replacements := #[
    Compiler.getImplementedBy? env info.name,
    (Compiler.CSimp.ext.getState env).map.find? info.name |>.map (·.toDeclName),
    some (Compiler.mkUnsafeRecName info.name),
    Compiler.isUnsafeRecName? info.name]
  let constructors := if let .inductInfo type := info then type.ctors.toArray else #[]
  info.type.getUsedConstants ++ ((info.value? true).map (·.getUsedConstants)).getD #[] ++
    constructors ++ (replacements.filterMap id).filter env.contains

/-- Visits each constant once. `visit` also gets the constant that led there, and says whether to
go on through this one. -/
def walk (env : Environment) (roots : Array Name) (visit : ConstantInfo → Name → IO Bool) :
    IO Unit := do
  let mut seen : Std.HashSet Name := .ofArray roots
  let mut pending := roots.map fun name => (name, name)
  while !pending.isEmpty do
    let (name, user) := pending.back!
    pending := pending.pop
    let some info := env.find? name | refuse s!"the constant `{name}` is unknown"
    if ← visit info user then
      for next in successors env info do
        if !seen.contains next then
          seen := seen.insert next
          pending := pending.push (next, name)

/-- Refuses a term that reaches anything unsafe. `library` is the environment without the term. -/
def audit (library env : Environment) : IO Unit := do
  let trusted ← readList "trusted.txt"
  let own := env.toKernelEnv.constants.foldStage2 (fun names name _ => names.push name) #[]
  let faults ← IO.mkRef (#[] : Array String)
  walk env (own.push termName) fun info user => do
    let isOwn := !library.contains info.name
    if let some fault := constantFault env trusted info then
      let way := if library.contains user then s!" (reached through `{user}`)" else ""
      faults.modify (·.push s!"the constant `{info.name}` is not allowed: {fault}{way}")
      return isOwn
    -- `recheck` has been through the library's proofs and the trusted constants.
    return isOwn || !(info matches .thmInfo _ || (listEntry env info.name).isSome)
  let found ← faults.get
  if !found.isEmpty then refuse ("\n".intercalate found.toList)

/-- For the image build: both lists must describe this library, and what `audit` does not enter
must rest on the standard axioms alone. -/
def recheck (env : Environment) : IO Unit := do
  let mut unmatched ← readList "trusted.txt"
  let mut roots := #[]
  for (name, info) in env.constants.map₁ do
    if info matches .thmInfo _ then roots := roots.push name
    let some entry := listEntry env name | continue
    if !unmatched.contains entry then continue
    if info.isUnsafe || isEffect name || info.type.getUsedConstants.any isEffect then
      refuse s!"trusted.txt: `{name}` is unsafe or belongs to IO"
    unmatched := unmatched.erase entry
    roots := roots.push name
  if !unmatched.isEmpty then
    refuse s!"trusted.txt: this Lean has no such implementation: {unmatched.toList}"
  walk env roots fun info user => do
    if info.isUnsafe then return false -- Only a replacement leads here.
    if isAddedAxiom info then refuse s!"the library's `{user}` rests on the axiom `{info.name}`"
    return true
  let mut unknown ← readList "syntax.txt"
  for (_, category) in (Parser.parserExtension.getState env).categories do
    for (kind, _) in category.kinds do
      unknown := unknown.erase kind.toString
  if !unknown.isEmpty then refuse s!"syntax.txt: this Lean has no such syntax: {unknown.toList}"

end Stockade
