package git

import (
	"os"
	"path/filepath"
	"strings"
)

// maxConfig is the size of the largest file of settings or refs that is read.
const maxConfig = 8 << 20

// Config returns the settings in a git config file, under keys such as
// "remote.origin.url". It starts no process and follows no include.
func Config(file string) map[string]string {
	settings := map[string]string{}
	parseConfig(read(file, maxConfig), func(key, value string) { settings[key] = value })
	return settings
}

// parseConfig calls set with each setting in the text of a config file, in order.
func parseConfig(text string, set func(key, value string)) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	for section := ""; text != ""; {
		end := strings.IndexAny(text, "[=#;\n")
		switch {
		case end < 0:
			return
		case text[end] == '[':
			section, text = cutSection(text[end+1:])
		case text[end] == '=':
			key := section + "." + strings.ToLower(strings.TrimSpace(text[:end]))
			value, rest := cutValue(text[end+1:])
			set(key, value)
			text = rest
		default:
			_, text, _ = strings.Cut(text, "\n")
		}
	}
}

// cutSection reads a section's header, from after its opening bracket.
func cutSection(text string) (section, rest string) {
	end := strings.IndexAny(text, "]\"\n")
	if end < 0 {
		return "", ""
	}
	section, rest = strings.ToLower(strings.TrimSpace(text[:end])), text[end+1:]
	if text[end] == '"' {
		sub := rest
		for i := range len(rest) {
			if rest[i] == '\n' || strings.HasPrefix(rest[i:], `"]`) {
				sub = rest[:i]
				break
			}
		}
		rest = strings.TrimPrefix(rest[len(sub):], `"]`)
		section += "." + strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(sub)
	}
	return section, rest
}

// cutValue reads a value, which a backslash continues on the next line.
func cutValue(text string) (value, rest string) {
	var b []byte
	kept, quoted := 0, false // spaces past kept are dropped
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n', !quoted && (c == '#' || c == ';'):
			_, rest, _ = strings.Cut(text[i:], "\n")
			return string(b[:kept]), rest
		case c == '"':
			quoted, kept = !quoted, len(b)
		case c == '\\' && i+1 < len(text):
			if i++; text[i] != '\n' {
				b = append(b, unescaped(text[i]))
			}
			kept = len(b)
		case quoted || c != ' ' && c != '\t':
			b = append(b, c)
			kept = len(b)
		case len(b) > 0:
			b = append(b, c)
		}
	}
	return string(b[:kept]), ""
}

func unescaped(c byte) byte {
	if i := strings.IndexByte("ntb", c); i >= 0 {
		return "\n\t\b"[i]
	}
	return c
}

// Remotes returns the URL of each of the repository's remotes, by name.
func (w Worktree) Remotes() map[string]string {
	remotes := map[string]string{}
	for key, url := range Config(filepath.Join(w.Common, "config")) {
		if name, ok := strings.CutSuffix(key, ".url"); ok && strings.HasPrefix(name, "remote.") {
			remotes[name[len("remote."):]] = url
		}
	}
	return remotes
}

// read returns the content of a regular file of at most limit bytes, or "".
func read(file string, limit int64) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return ""
	}
	text, _ := os.ReadFile(file)
	return string(text)
}
