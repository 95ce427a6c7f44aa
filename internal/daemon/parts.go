package daemon

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/dispatch/grid"
	"github.com/belay-dev/belay/internal/dispatch/task"
	"github.com/belay-dev/belay/internal/door/ancestry"
	"github.com/belay-dev/belay/internal/door/api"
	"github.com/belay-dev/belay/internal/door/chat"
	"github.com/belay-dev/belay/internal/door/chat/discord"
	"github.com/belay-dev/belay/internal/door/chat/openclaw"
	"github.com/belay-dev/belay/internal/door/chat/slack"
	"github.com/belay-dev/belay/internal/door/chat/telegram"
	"github.com/belay-dev/belay/internal/door/console"
	"github.com/belay-dev/belay/internal/door/hook"
	"github.com/belay-dev/belay/internal/door/models"
	"github.com/belay-dev/belay/internal/federation"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/wire"
)

// parts are all that the daemon puts around its gate.
type parts struct {
	config *config.Config
	api    *api.Door
	hook   *hook.Door
	tcp    *port
	meter  *meter
}

// assemble connects the parts to each other.
func assemble(ctx context.Context, places wire.Places, cfg *config.Config, g *gate.Gate, hosts *ancestry.Hosts, meter *meter) parts {
	door := &api.Door{
		Gate: g, Hosts: hosts, Models: models.Open(ctx, g, cfg.Models), Console: console.New(ctx, time.Now, g.NoteConsole),
		Grid: grid.New(g.Store()), Node: federation.New(g.Store()),
		Env: append(action.Env{"HOME=" + places.Home}, os.Environ()...), Debt: meter.options, Caches: meter.caches(),
	}
	tcp := &port{ctx: ctx, settings: cfg.Server, door: door}
	door.Listen = tcp.open
	door.Tasks = task.New(task.Options{Gate: g, Config: cfg, Places: places, Grid: door.Grid, Listen: tcp.open})
	link := openclaw.NewLink(cfg.Chat.OpenClaw)
	door.Chat = chat.New(chat.Options{Gate: g, Tasks: door.Tasks, Config: cfg, Openers: map[string]chat.Opener{
		"discord": discord.Open, "slack": slack.Open, "telegram": telegram.Open, "openclaw": link.Open,
	}})
	addJobs(door, cfg, places)
	return parts{config: cfg, api: door, hook: &hook.Door{Gate: g, Hosts: hosts, Chat: link, Places: places}, tcp: tcp, meter: meter}
}

// start sets going the parts that work by themselves, until ctx ends.
func (p parts) start(ctx context.Context, running *sync.WaitGroup) {
	door := p.api
	running.Go(func() { p.meter.run(ctx, door.Gate) })
	running.Go(func() { door.Tasks.Run(ctx) })
	running.Go(door.Node.Start(ctx, p.config.Federation))
	running.Go(func() { door.Grid.Sync(ctx, p.config.Grid.SyncURL) })
	running.Go(func() { door.Schedule.Serve(ctx) })
	running.Go(func() { door.Autopilot.Serve(ctx) })
	running.Go(func() { door.Chat.Run(ctx) })
}
