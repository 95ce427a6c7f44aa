package effect

import (
	"cmp"
	"maps"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// A channel is what a file descriptor leads to. A nil one is standard output
// as the statement found it.
type channel struct {
	// text is what reading from it gives.
	text string
	// reader takes what is written to it. Without one, that is lost.
	reader func(text string)
}

// A redirection is the descriptors of one statement.
type redirection struct {
	input string
	fds   map[string]*channel
	// opened are the files that it creates or empties, also if nothing is
	// written to them.
	opened []*channel
}

// others returns the descriptors that commands inside the statement inherit.
func (r redirection) others() map[string]*channel {
	fds := maps.Clone(r.fds)
	delete(fds, "1")
	return fds
}

func (sh *shell) redirect(redirs []*syntax.Redirect, input string) redirection {
	r := redirection{fds: map[string]*channel{}}
	maps.Copy(r.fds, sh.fds)
	r.fds["0"] = &channel{text: input}
	for _, rd := range redirs {
		fd := "1"
		if strings.HasPrefix(rd.Op.String(), "<") {
			fd = "0"
		}
		ch := sh.channelFor(rd, &r)
		if rd.N != nil {
			fd = rd.N.Value
		}
		if name, ok := strings.CutPrefix(fd, "{"); ok {
			sh.set(strings.TrimSuffix(name, "}"), scalar(sh.open(ch)))
			continue
		}
		r.fds[fd] = ch
	}
	if in := r.fds["0"]; in != nil {
		r.input = in.text
	}
	delete(r.fds, "0")
	return r
}

func (sh *shell) channelFor(rd *syntax.Redirect, r *redirection) *channel {
	if rd.Op == syntax.Hdoc || rd.Op == syntax.DashHdoc {
		return &channel{text: sh.document(rd)}
	}
	if rd.Op == syntax.WordHdoc {
		return &channel{text: sh.word(rd.Word, expand.Literal) + "\n"}
	}
	name := strings.Join(sh.globAll(sh.fields([]*syntax.Word{rd.Word})), " ")
	fd, isFD := descriptor(name)
	if (rd.Op == syntax.DplIn || rd.Op == syntax.DplOut) && strings.Trim(name, "0123456789-") == "" {
		fd, isFD = name, true
	}
	switch {
	case isFD:
		return sh.descriptor(r.fds, fd)
	case name == "/dev/null" || name == "":
		return &channel{}
	case strings.HasPrefix(name, "/dev/tcp/"), strings.HasPrefix(name, "/dev/udp/"):
		return sh.socket(strings.Replace(name[len("/dev/tcp/"):], "/", ":", 1))
	case rd.Op == syntax.RdrIn, rd.Op == syntax.DplIn:
		sh.via = "a redirection"
		return &channel{text: sh.use(program.File{Op: action.Read, Path: name, How: program.Printed}, "")}
	}
	var how action.How
	if rd.Op == syntax.AppOut || rd.Op == syntax.AppAll || rd.Op == syntax.RdrInOut {
		how = action.Append
	}
	dir := sh.dir // the statement may leave it
	ch := &channel{reader: func(text string) {
		writer := sh.fork()
		writer.dir, writer.via = dir, "a redirection"
		writer.choose([]string{name}, func(names []string) string {
			writer.write(names[0], how, text)
			return ""
		})
		how = action.Append
	}}
	r.opened = append(r.opened, ch)
	return ch
}

// descriptor returns the number of the descriptor that a path names.
func descriptor(path string) (string, bool) {
	switch path {
	case "/dev/stdin":
		return "0", true
	case "/dev/stdout":
		return "1", true
	case "/dev/stderr", "/dev/tty":
		return "2", true
	}
	if fd, ok := strings.CutPrefix(path, "/proc/self/fd/"); ok {
		return fd, true
	}
	return strings.CutPrefix(path, "/dev/fd/")
}

func (sh *shell) descriptor(fds map[string]*channel, fd string) *channel {
	if ch, ok := fds[fd]; ok || fd == "1" {
		return ch
	}
	return cmp.Or(sh.streams[fd], &channel{reader: sh.show})
}

func (sh *shell) socket(address string) *channel {
	sh.via = "a redirection"
	sh.emit(action.Effect{Op: action.Fetch, Target: address})
	return &channel{
		text: sh.add(hole{label: "what " + sh.labelled(address) + " sends", taint: fetched}),
		reader: func(text string) {
			if !loopback(address) && text != "" {
				sh.emit(action.Effect{Op: action.Send, Via: "a redirection", Target: address, Secret: sh.carried(text)})
			}
		},
	}
}

// document returns the text of a here-document.
func (sh *shell) document(rd *syntax.Redirect) string {
	delimiter := rd.Word.Lit()
	if rd.Hdoc != nil && (delimiter == "" || strings.Contains(delimiter, `\`)) {
		return rd.Hdoc.Lit() // a quoted delimiter turns expansion off
	}
	return sh.word(rd.Hdoc, expand.Document)
}

// finish sends a statement's output on its way, and returns what is left for
// the standard output around it.
func (sh *shell) finish(r redirection, output string) string {
	stdout := r.fds["1"]
	for _, ch := range r.opened {
		if ch != stdout {
			ch.reader(sh.unknown("…"))
		}
	}
	if stdout == nil {
		return output
	}
	if stdout.reader != nil {
		stdout.reader(output)
	}
	return ""
}

// show notes that text reaches the agent.
func (sh *shell) show(text string) {
	for _, h := range sh.holesIn(text) {
		if h.taint&(secret|credential) != 0 {
			e := action.Effect{Op: action.Reveal, Path: h.file, Secret: h.label}
			if e.Path == "" {
				e.Target = h.label
			}
			sh.record(e)
		}
	}
}
