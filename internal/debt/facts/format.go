package facts

import (
	"path"
	"strings"
)

// A Format says how a file is read.
type Format uint8

// The formats.
const (
	Unread Format = iota
	Text          // configuration and data: only its words count
	Ignore
	Makefile
	PackageJSON
	Manifest // go.mod, Cargo.toml, pyproject.toml and their like
	OtherCode
	Go
	Python
	JavaScript // and TypeScript
	Rust
	Markdown
	RST
	Manual // a man page or another doc that is read only for what it explains
)

// IsDoc reports whether the format is documentation.
func (f Format) IsDoc() bool { return f >= Markdown }

// IsCode reports whether the format is a programming language.
func (f Format) IsCode() bool { return OtherCode <= f && f <= Rust }

// FormatOf returns the format of the file at a path.
func FormatOf(file string) Format {
	name := strings.TrimSuffix(strings.ToLower(path.Base(file)), ".in")
	switch name {
	case "makefile", "gnumakefile", "justfile", ".justfile":
		return Makefile
	case ".gitignore":
		return Ignore
	case "package.json":
		return PackageJSON
	case "go.mod", "cargo.toml", "pyproject.toml", "setup.cfg", "setup.py":
		return Manifest
	case "readme", "readme.txt":
		return Markdown
	case "package-lock.json", "pnpm-lock.yaml", "go.sum":
		return Unread
	}
	switch path.Ext(name) {
	case ".go":
		return Go
	case ".py", ".pyi":
		return Python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return JavaScript
	case ".rs":
		return Rust
	case ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".java", ".kt", ".swift", ".rb", ".php", ".sh", ".bash", ".lua", ".vue", ".svelte", ".proto", ".zig", ".scala", ".ex", ".dart":
		return OtherCode
	case ".md", ".mdx", ".markdown":
		return Markdown
	case ".rst":
		return RST
	case ".1", ".5", ".8", ".adoc", ".asciidoc", ".org":
		return Manual
	case ".mk":
		return Makefile
	case ".txt":
		if strings.HasPrefix(file, "docs/") || strings.HasPrefix(file, "doc/") {
			return RST
		}
	case ".lock", ".map", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".pdf", ".woff", ".woff2", ".ttf", ".mp3", ".mp4", ".zip", ".gz", ".wasm", ".snap", ".po":
		return Unread
	}
	return Text
}
