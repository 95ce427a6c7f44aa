package daemon

import (
	"context"
	"html"
	"os/exec"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
)

const (
	// noticeGap is the least time between notices, so that a burst of asks is one.
	noticeGap = time.Second
	// noticeTime is how long the desktop gets to take a notice.
	noticeTime = 5 * time.Second
)

// A desktop shows notices, where there is one to show them on.
type desktop struct {
	busy atomic.Bool
}

func (d *desktop) notify(ask gate.Ask) {
	if len(ask.Findings) == 0 || !d.busy.CompareAndSwap(false, true) {
		return
	}
	title := action.Printable("Belay: " + ask.Agent + " is waiting")
	body := action.Printable(action.Clip(ask.Findings[0].Loss, 300)) + "\nbelay approve " + ask.ID
	go func() {
		defer time.AfterFunc(noticeGap, func() { d.busy.Store(false) })
		ctx, cancel := context.WithTimeout(context.Background(), noticeTime)
		defer cancel()
		args := noticeCommand(runtime.GOOS, title, body)
		_ = exec.CommandContext(ctx, args[0], args[1:]...).Run() // `belay pending` shows it all the same
	}()
}

// noticeCommand passes the text as arguments, and never as script or markup.
func noticeCommand(system, title, body string) []string {
	if system == "darwin" {
		const script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
		return []string{"osascript", "-e", script, title, body}
	}
	return []string{"notify-send", "--app-name=Belay", "--", title, html.EscapeString(body)}
}
