package chat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/dispatch/task"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/state/stops"
	"github.com/belay-dev/belay/internal/state/store"
)

const help = `stop [AGENT]     refuse every later call
resume [AGENT]   lift the stop
approve ID       let a waiting call through
deny ID [WHY]    refuse it
pardon ID        mark a false alarm
undo [ID|ROOM]   put back what a call changed
cancel ID        end a task
queue ID         run a suggestion
dismiss ID       drop it
status, tasks, rooms, trust [AGENT], grid, budget

task TEXT        a task, whatever its words
$ COMMAND        a shell task
verify: COMMAND  as a task's last line, its check

👍 approves, 📌 queues, ❌ refuses or cancels.`

// quote returns a command as a person must write it on this service.
func (s *speaker) quote(command string) string { return s.service.Limits().quote(command) }

func (s *speaker) help() reply {
	text := "A message or a voice memo becomes a task, unless it is one of these:"
	if prefix := s.service.Limits().Prefix; prefix != "" {
		text = fmt.Sprintf("Start each message with %q, as in %s. It becomes a task, unless it is one of these:", strings.TrimSpace(prefix), s.quote("status"))
	}
	return reply{text: text, code: help}
}

func (s *speaker) carryOut(r request, c command) reply {
	switch {
	case c.verb == "stop":
		return s.stop(r, c.arg())
	case c.verb == "":
		return reply{}
	case r.age > life || c.verb == "resume" && r.age > resumeLife:
		return say("This reached me %s late, so I did nothing. Send it again if it still holds.", roughly(r.age))
	case forms[c.verb].id && c.verb != "undo" && !isID(c.arg()) || c.verb == bare:
		return s.askWhich(c.verb)
	}
	switch c.verb {
	case "task":
		return s.give(r, c.text)
	case unsure:
		return say("I did nothing, as that might mean stop. Say %s to stop all agents, or put %s before it to run it.", s.quote("stop"), s.quote("task"))
	case "resume":
		return s.resume(c.arg())
	case "approve", "deny":
		return s.answer(r, c)
	case "pardon":
		return s.pardon(c.arg())
	case "undo":
		return s.undo(r, c)
	case "cancel":
		return s.cancel(r, c.arg())
	case "queue", "dismiss":
		return s.decide(r, c.arg(), c.verb == "queue")
	}
	return s.describe(c)
}

// give adds a task, for the channel's room or else the one that its words pick.
func (s *speaker) give(r request, text string) reply {
	work := task.Request{Room: r.room, By: r.by, From: s.name, Key: r.key}
	work.Text, work.Verify = cutVerify(text)
	if line, ok := strings.CutPrefix(work.Text, "$ "); ok {
		work.Text, work.Shell = "", line
	}
	return s.add(work, r.Channel, r.Message)
}

func (s *speaker) add(work task.Request, channel, cause string) reply {
	work.Reply = replyTo(channel, cause)
	t, err := s.Tasks.Add(work)
	if err != nil {
		return failure(err)
	}
	return reply{card: &store.Card{ID: t.ID, Kind: taskCard, Channel: channel, Cause: cause}}
}

// stop stops everyone if the name is nobody's, as in "stop now".
func (s *speaker) stop(r request, name string) reply {
	agents, _ := s.Gate.Agents() // without them, everyone is stopped
	if !slices.ContainsFunc(agents, func(a gate.Trust) bool { return a.Agent == name || a.Host == name }) {
		name = ""
	}
	stop, err := s.Gate.Stop(stops.Request{Name: name, Reason: "by " + r.by})
	if err != nil {
		return failure(err)
	}
	return say("Stopped %s. Every call is refused until you say %s.", stop.Whom, s.quote("resume"))
}

func (s *speaker) resume(name string) reply {
	lifted, err := s.Gate.Resume(name)
	if err != nil {
		return failure(err)
	}
	if len(lifted) == 0 {
		return say("Nothing was stopped.")
	}
	var whom []string
	for _, stop := range lifted {
		whom = append(whom, stop.Whom)
	}
	return reply{text: "Resumed " + strings.Join(whom, ", ") + ".", deed: "resume " + strings.Join(whom, ", ")}
}

func (s *speaker) answer(r request, c command) reply {
	ids, words := []string{}, c.args
	for ; len(words) > 0 && isID(words[0]); words = words[1:] {
		ids = append(ids, strings.ToLower(words[0]))
	}
	if c.verb == "approve" && len(words) > 0 {
		return say("A yes takes no conditions, so I did nothing. Say %s alone, or deny it.", s.quote("approve "+ids[0]))
	}
	reason := strings.TrimSuffix("by "+r.by+": "+strings.Join(words, " "), ": ")
	if _, err := s.Gate.Answer(ids, c.verb == "approve", reason); err != nil {
		return failure(err)
	}
	if c.verb == "approve" {
		return confirmation(r, "Approved "+strings.Join(ids, ", ")+".")
	}
	return confirmation(r, "Refused "+strings.Join(ids, ", ")+".")
}

// confirmation answers a typed command. To a press or a reaction, the change of
// its card is answer enough.
func confirmation(r request, text string) reply {
	if r.Kind != Said {
		text = ""
	}
	return reply{text: text, acted: true}
}

// askWhich answers a command without its id. Guessing would answer whichever
// ask came last, which the person may not have seen.
func (s *speaker) askWhich(verb string) reply {
	if !slices.Contains([]string{"approve", "deny", bare}, verb) {
		return say("Say which: %s.", s.quote(verb+" ID"))
	}
	asks, err := s.Gate.Pending()
	if err != nil {
		return failure(err)
	}
	if len(asks) == 0 {
		return say("No call is waiting.")
	}
	return reply{text: "Say which: " + s.quote("approve ID") + " or " + s.quote("deny ID") + ".", code: listAsks(asks)}
}

func (s *speaker) pardon(id string) reply {
	t, err := s.Gate.Pardon(id)
	if err != nil {
		return failure(err)
	}
	answer := say("Pardoned. %s now stands at %s.", t.Agent, t.Score)
	answer.deed = "pardon " + id
	return answer
}

func (s *speaker) cancel(r request, id string) reply {
	if _, err := s.Tasks.Cancel(id, r.by); errors.Is(err, store.ErrNotFound) {
		return say("There is no task %s. %s lists them, and %s refuses a call.", id, s.quote("tasks"), s.quote("deny ID"))
	} else if err != nil {
		return failure(err)
	}
	return confirmation(r, "Cancelled "+id+".")
}
