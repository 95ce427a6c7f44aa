package mcp

import (
	"path"
	"slices"
	"strings"
)

// launchers are the programs, and their subcommands, that start a server which
// another argument names.
var launchers = []string{
	"bash", "bun", "bunx", "deno", "dlx", "docker", "env", "exec", "go", "java", "node", "npm",
	"npx", "pipx", "pnpm", "podman", "python", "python3", "run", "sh", "tool", "uv", "uvx", "yarn",
}

// filler are the words in a server's name that do not tell it from others.
var filler = []string{"bin", "build", "dist", "index", "main", "mcp", "server", "src"}

// NameOf guesses a server's name from its command line, so that it stays the
// same from release to release: "filesystem" for
// "npx -y @modelcontextprotocol/server-filesystem@1.2 ~/notes".
func NameOf(args []string) string {
	for i, arg := range args {
		isValue := i > 0 && slices.Contains([]string{"-e", "--env", "-v", "--mount", "--directory", "--with", "--name"}, args[i-1])
		isSetting := strings.Contains(strings.ReplaceAll(arg, "==", ""), "=")
		if isValue || isSetting || strings.HasPrefix(arg, "-") || strings.Contains(arg, " ") && i > 0 || slices.Contains(launchers, path.Base(arg)) {
			continue
		}
		for _, part := range slices.Backward(strings.Split(arg, "/")) {
			part = strings.TrimPrefix(part, "@")
			if end := strings.IndexAny(part, "@:=."); end >= 0 {
				part = part[:end]
			}
			words := strings.FieldsFunc(part, func(r rune) bool { return r == '-' || r == '_' })
			if words = slices.DeleteFunc(words, func(w string) bool { return slices.Contains(filler, w) }); len(words) > 0 {
				return strings.Join(words, "-")
			}
		}
		return path.Base(arg)
	}
	return path.Base(args[0])
}
