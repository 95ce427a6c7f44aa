package cli

import (
	"context"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/service"
)

// A serviceChange says where the service's definition is, or was.
type serviceChange struct {
	File    string `json:"file"`
	Changed bool   `json:"changed"`
}

func (a *app) service() *cobra.Command {
	cmd := &cobra.Command{Use: "service", Short: "Have systemd or launchd keep the daemon running", Args: cobra.NoArgs}
	cmd.RunE = func(*cobra.Command, []string) error { return usagef("say install or remove") }
	cmd.AddCommand(
		command("install", "Start the daemon now and at every login", 0, 0, a.withService(a.installService)),
		command("remove", "Go back to starting the daemon when it is needed", 0, 0, a.withService(a.removeService)),
	)
	return cmd
}

func (a *app) withService(do func(context.Context, service.Service) error) func([]string) error {
	return func([]string) error {
		if err := a.ownerOnly("change Belay's service"); err != nil {
			return err
		}
		self, err := os.Executable()
		if err != nil {
			return err
		}
		s, err := service.For(runtime.GOOS, self, os.Environ())
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(a.ctx, patience)
		defer cancel()
		return do(ctx, s)
	}
}

func (a *app) installService(ctx context.Context, s service.Service) error {
	// A manager reports success for a daemon that starts and at once gives up.
	if _, err := config.Load(a.places.ConfigFile()); err != nil {
		return err
	}
	if err := a.places.Prepare(); err != nil {
		return err
	}
	if err := s.Install(ctx); err != nil {
		return err
	}
	return show(a, serviceChange{s.File, true}, func(serviceChange) {
		a.say("Installed %s. The daemon now starts at login, and `belay shutdown` restarts it.", s.File)
	})
}

func (a *app) removeService(ctx context.Context, s service.Service) error {
	found, err := s.Remove(ctx)
	if err != nil {
		return err
	}
	return show(a, serviceChange{s.File, found}, func(serviceChange) {
		if found {
			a.say("Removed %s. The next call starts the daemon when it is needed.", s.File)
		} else {
			a.say("No service is installed at %s.", s.File)
		}
	})
}
