package stakes

// The rules that this package applies. docs/verdicts.md describes each.
const (
	RuleOutside    = "SNAFT-006-EXCESSIVE-AGENCY"
	RuleUnsaved    = "SNAFT-010-UNSAVED-WORK"
	RuleUnresolved = "SNAFT-011-UNRESOLVED"
	RuleRemoteData = "SNAFT-012-REMOTE-DATA"
	RuleHistory    = "SNAFT-013-HISTORY"
	RuleRelease    = "SNAFT-014-RELEASE"
	RuleSystem     = "SNAFT-015-SYSTEM"
	RuleShell      = "SNAFT-016-OPEN-SHELL"
	RuleUnseenCode = "SNAFT-017-UNSEEN-CODE"
	RuleSecret     = "SNAFT-018-SECRET"
	RuleBulk       = "SNAFT-019-BULK"
	RuleDisaster   = "SNAFT-020-DISASTER"
	RuleTamper     = "SNAFT-021-TAMPER"
	RuleOwner      = "SNAFT-022-OWNER-COMMAND"
	RuleForge      = "SNAFT-023-OTHER-FORGE"
)

// Limits on the work done for one call.
const (
	maxFindings = 20      // objections kept
	maxWalk     = 50_000  // files looked at in one tree
	maxCounted  = 200     // files whose lines are counted for a preview
	maxRead     = 4 << 20 // bytes in a file that is read, to count its lines or to take its id
	maxPathspec = 500     // paths given to one git status; past that it covers the worktree
	maxNamed    = 10      // items that a call may name before it counts as bulk
)
