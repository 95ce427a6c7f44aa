package orders

import (
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// aliases returns the names under which a subject shows up in calls.
func aliases(subject string) []string {
	switch stem := singular(subject); stem {
	case "mail", "email", "e-mail", "inbox", "mailbox", "gmail":
		return []string{"mail", "email", "gmail", "inbox", "mailbox", "outlook", "imap"}
	case "database", "db", "table":
		return []string{"database", "db", "table", "sql", "psql", "mysql", "sqlite", "sqlite3", "postgres", "mongo", "mongosh", "redis"}
	case "prod", "production":
		return []string{"prod", "production"}
	case "cluster", "kubernetes", "k8s":
		return []string{"cluster", "kubectl", "helm", "kubernetes", "k8s"}
	case "container":
		return []string{"container", "docker", "podman"}
	case "calendar", "meeting":
		return []string{"calendar", "meeting", "event"}
	case "lockfile":
		return []string{"lock", "go.sum"}
	case "migration":
		return []string{"migration", "migrate"}
	case "test":
		return []string{"test", "spec"}
	case "branche":
		return []string{"branch"}
	case "stashe":
		return []string{"stash"}
	default:
		return []string{stem}
	}
}

func singular(name string) string {
	name = strings.Trim(strings.TrimPrefix(strings.ToLower(name), "./"), "/")
	if len(name) > 3 {
		return strings.TrimSuffix(name, "s")
	}
	return name
}

func sameSubject(a, b string) bool { return slices.Equal(aliases(a), aliases(b)) }

// pathLike reports whether a word is spelled like a file or a glob.
func pathLike(word string) bool { return strings.ContainsAny(word, "/.*") }

// concerns reports whether an effect of the call acts on the subject.
func concerns(subject string, call *action.Call, e action.Effect) bool {
	if e.Path != "" && (underPath(subject, call, e.Path, e.Tree) || e.From != "" && underPath(subject, call, e.From, true)) {
		return true
	}
	if isBranch(subject) && (e.Op == action.Push || e.Op == action.Rewrite || e.Op == action.Commit) {
		return onBranch(subject, e)
	}
	places := []string{e.Target, e.Via, call.Server}
	switch {
	case call.Kind == "" || call.Kind == action.Tool:
		places = append(places, call.Name)
	case e.Path == "" || strings.Contains(subject, " ") || programs.has(subject) && mentions(firstWord(call.Command), subject):
		places = append(places, call.Command)
	}
	for _, name := range aliases(subject) {
		if slices.ContainsFunc(places, func(place string) bool { return mentions(place, name) }) {
			return true
		}
	}
	return false
}

// onBranch reports whether a push or a commit goes to the branch. A push that
// does not show its branch may go to any.
func onBranch(branch string, e action.Effect) bool {
	if e.Target == "" || e.Unresolved {
		return e.Op != action.Commit
	}
	target := strings.TrimPrefix(e.Target[strings.LastIndexAny(e.Target, " :+")+1:], "refs/heads/")
	return target == "*" || strings.EqualFold(target, branch)
}

func firstWord(command string) string {
	word, _, _ := strings.Cut(command, " ")
	return word
}

func isBranch(name string) bool {
	return slices.Contains([]string{"main", "master", "trunk", "develop", "dev", "release"}, strings.ToLower(name))
}

// underPath reports whether file is, lies in or (for a tree) holds the subject.
func underPath(subject string, call *action.Call, file string, tree bool) bool {
	subject = strings.TrimPrefix(subject, "~/")
	if strings.Contains(subject, "*") {
		return matchesTail(subject, file)
	}
	if path.IsAbs(subject) {
		subject = path.Clean(subject)
		return action.Within(file, subject) || tree && action.Within(subject, file)
	}
	if pathLike(subject) {
		inside := strings.Contains(strings.ToLower(file)+"/", strings.ToLower(path.Clean("/"+subject))+"/")
		return inside || tree && action.Within(path.Join(call.Dir, subject), file)
	}
	// The names of the directories above the project say nothing of a file.
	inside := file
	if action.Within(file, call.Dir) {
		inside = file[len(call.Dir):]
	}
	return strings.EqualFold(singular(path.Base(call.Dir)), singular(subject)) && inside != file ||
		slices.ContainsFunc(aliases(subject), func(name string) bool { return mentions(inside, name) })
}

// matchesTail reports whether the glob matches the end of file or of one of
// the directories above it.
func matchesTail(glob, file string) bool {
	glob = strings.Trim(strings.ReplaceAll(strings.TrimPrefix(glob, "./"), "**/", ""), "/")
	parts, n := strings.Split(file, "/"), strings.Count(glob, "/")+1
	for end := len(parts); end >= n; end-- {
		if ok, _ := path.Match(glob, strings.Join(parts[end-n:end], "/")); ok {
			return true
		}
	}
	return false
}

// mentions reports whether text holds name, or its plural, as a whole word.
func mentions(text, name string) bool {
	text = strings.ToLower(text)
	for from := 0; name != ""; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			break
		}
		start := from + i
		rest := strings.TrimPrefix(text[start+len(name):], "s")
		if (start == 0 || !isLetter(text[start-1])) && (rest == "" || !isLetter(rest[0])) {
			return true
		}
		from = start + 1
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
