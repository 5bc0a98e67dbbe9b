// What Node's start-up snapshot holds beyond Node itself: the module behind a piped stdout.
// Only modules that Node supports in a snapshot belong here.
"use strict";

require("node:net");

// Node 20 clears this as it saves, taking it for one of the inspector's own members.
const { Console } = console;
require("node:v8").startupSnapshot.addSerializeCallback(() => {
    console.Console = Console;
});
