// Package box runs commands in a sandbox that sees one project and has no way
// out but an allowlisting proxy.
//
// A program calls [Init] first, then [Open], [Box.Run] and [Box.Close]. The
// package never prints or prompts: it returns errors, which may carry a hint
// (see [Error]), and tells a [Reporter] the rest. Text in either may come from
// a repository or an image, and must be escaped before it reaches a terminal.
//
// The kernel is shared with the box, and the box can change its project.
package box
