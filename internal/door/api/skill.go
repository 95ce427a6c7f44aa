package api

import (
	"fmt"
	"path/filepath"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/skill"
)

func (d *Door) skillRoutes(r *router) {
	g := d.Gate
	plain(r, remote.SignSkill, d.signSkill)
	plain(r, remote.Authors, func(remote.None) (gate.Authors, error) { return g.Authors() })
	plain(r, remote.TrustAuthor, func(in remote.Key) (gate.Author, error) { return g.TrustAuthor(in.Key) })
	plain(r, remote.RevokeAuthor, func(in remote.Key) (gate.Authors, error) { return g.RevokeAuthor(in.Key) })
}

func (d *Door) signSkill(in remote.Folder) (action.Skill, error) {
	if !filepath.IsAbs(in.Dir) {
		return action.Skill{}, badRequest("dir must be an absolute path")
	}
	signed, err := skill.Sign(in.Dir, d.Gate.SigningKeys())
	if err != nil {
		return signed, fmt.Errorf("%w: %w", gate.ErrRefused, err)
	}
	return signed, d.Gate.NoteSigned(signed)
}
