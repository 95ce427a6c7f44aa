package action

import (
	"crypto/ed25519"
	"encoding/hex"
	"net/url"
	"strings"
)

// SkillDir is the variable that names the copy from which a skill runs.
// The gate is shown it unexpanded, so that an approval fits the retry's copy too.
const SkillDir = "BELAY_SKILL_DIR"

// A Skill says which skill a call invokes. It can only make the verdict stricter,
// so the gate takes the caller's word for it.
type Skill struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Author  string `json:"author,omitempty"`
	// MinTrust is the least trust that an agent needs to invoke it.
	MinTrust Score `json:"min_trust,omitempty"`
	// Key is the author's key that signed it, and Digest names what was signed.
	Key    string `json:"key,omitempty"`
	Digest string `json:"digest,omitempty"`
	// Problem says why it may not be invoked at all.
	Problem string `json:"problem,omitempty"`
	// Dir is its folder, if Belay itself has read it there.
	Dir string `json:"-"`
	// Entry is where it was found, which differs from Dir if that is a link.
	Entry string `json:"-"`
	// ByHost reports that the host invokes it, as it would an unsigned skill. An
	// author of whom the owner has said nothing is then no objection.
	ByHost bool `json:"-"`
}

func (s Skill) String() string {
	text := strings.TrimSpace(s.Name + " " + s.Version)
	if s.Author != "" {
		text += " by " + s.Author
	}
	return text
}

// AuthorKey spells a public key together with the name that it signs for, so
// that trusting it trusts it for that author alone.
func AuthorKey(author string, public ed25519.PublicKey) string {
	return url.QueryEscape(author) + ":" + hex.EncodeToString(public)
}

// ParseAuthorKey is the inverse of [AuthorKey].
func ParseAuthorKey(key string) (author string, public ed25519.PublicKey, ok bool) {
	name, digits, _ := strings.Cut(key, ":")
	author, _ = url.QueryUnescape(name) // a bad part fails the comparison below
	public, _ = hex.DecodeString(digits)
	return author, public, author != "" && len(public) == ed25519.PublicKeySize && AuthorKey(author, public) == key
}
