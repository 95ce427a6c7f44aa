package remote

import (
	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
)

// The routes for skills and their authors. A skill is invoked through [Judge].
var (
	SignSkill    = Route[Folder, action.Skill]{post, "/v1/skills/sign", Owner, "Sign a skill's folder with its author's key"}
	UnsignSkill  = Route[Folder, action.Skill]{post, "/v1/skills/unsign", Owner, "Delete a skill's signature, and forget that it had one"}
	Signers      = Route[Folders, gate.Signers]{post, "/v1/skills/signers", Process, "Note which of some skills' folders are signed, and list those that ever were"}
	Authors      = Route[None, gate.Authors]{get, "/v1/skills/trust", Reader, "List the keys of skills' authors"}
	TrustAuthor  = Route[Key, gate.Author]{post, "/v1/skills/trust", Owner, "Trust a key to sign its author's skills"}
	RevokeAuthor = Route[Key, gate.Authors]{post, "/v1/skills/revoke", Owner, "End the trust in a key, or in all of an author's"}
)

// A Folder is a skill's directory, by its absolute path.
type Folder struct {
	Dir string `json:"dir"`
}

// Folders are skills' directories, by their absolute paths.
type Folders struct {
	Dirs []string `json:"dirs"`
}
