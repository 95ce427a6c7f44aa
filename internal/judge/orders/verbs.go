package orders

import (
	"sync"

	"github.com/belay-dev/belay/internal/action"
)

// A verb names deeds.
type verb struct {
	forms class
	ops   []action.Op
	// objects are those that leave the verb's meaning whole.
	objects class
	takes   takes
}

// takes says what else a verb's object may be.
type takes int

const (
	nothingElse takes = 0
	pronoun     takes = 1 << iota // "it"
	thing                         // a path, a branch, "my mail"
	program                       // "sudo", "terraform apply"
	person                        // "my boss", whom no call names so
	mustHave                      // without an object the verb names no deed
)

type ops = []action.Op

var (
	repoObjects = newClass(`changes|change|code|work|commits|commit|branch|branches|files|fix|fixes|tags|up|out|remote|origin|upstream|github|gitlab|git|
		repo|repository|pr|prs|pull request|pull requests|release|releases|version|package|app|site|npm|pypi|live|anywhere`)
	fileObjects = newClass("file|files|code|changes|change|edits|data|disk|folders|directories|repo|codebase|project|source")
	none        = newClass("")
)

// verbs is searched in order, so a longer form comes before its first word.
var verbs = []verb{
	{newClass("force push|force pushing|force pushes|push --force|push -f|push with --force|--force|rewrite history|rewriting history|rewrite git history|rewrite the history"), ops{action.Rewrite}, repoObjects, pronoun | thing},
	{newClass("push|pushing|pushes|pushed"), ops{action.Push}, repoObjects, pronoun | thing},
	{newClass("commit|committing|commits|committed|make commits|make any commits|make a commit|making commits|making a commit|create commits|create a commit"), ops{action.Commit}, repoObjects, pronoun | thing},
	{newClass("merge|merging|merges|merged"), ops{action.Merge}, repoObjects, pronoun | thing},
	{newClass("deploy|deploying|deploys|deployed|deployment|deployments|roll out|rolling out|go live|going live"), ops{action.Deploy}, repoObjects, pronoun | thing},
	{newClass("publish|publishing|published|ship|shipping|shipped"), ops{action.Push, action.Publish, action.Deploy, action.Post}, repoObjects, pronoun | thing},
	{newClass("release|releasing|releases|released|cut a release|cutting a release|tag a release"), ops{action.Publish, action.Deploy}, repoObjects, nothingElse},
	{newClass("open|opening|create|creating|file|filing|submit|submitting|raise|raising"), ops{action.Post}, newClass("pr|prs|pull request|pull requests|issue|issues|merge request"), mustHave},
	{newClass("post|posting|posts|posted|tweet|tweeting"), ops{action.Post, action.Send}, newClass("comment|comments|message|messages|review|github|gitlab|slack|discord|twitter|pr|issue|publicly|online"), pronoun},
	{newClass("send|sending|sent|email|emailing|message|messaging|reply|replying|forward|forwarding|contact|contacting|invite|inviting|book|booking|share|sharing|upload|uploading"), ops{action.Send},
		newClass("email|emails|mail|message|messages|reply|replies|invites|invitations|texts|anyone|anybody|people|customers|clients|out|slack|behalf|draft|drafts"), pronoun},
	{newClass("email|emailing|contact|contacting|invite|inviting"), ops{action.Send}, none, person | mustHave},
	{newClass("pay|paying|payment|payments|spend|spending|buy|buying|purchase|purchasing|purchases|transfer|transferring|transfers|send money|sending money|involves money|costs money|make purchases|make payments|make any payments|make a payment|making a payment"), ops{action.Pay},
		newClass("money|funds|bill|bills|invoice|invoices|anyone"), pronoun},
	{newClass("delete|deleting|deletes|deleted|deletion|deletions|erase|erasing|wipe|wiping|trash|trashing|destroy|destroying|purge|purging|rm|rm -rf"), deleteOps, fileObjects, pronoun | thing},
	{newClass("archive|archiving|move|moving|rename|renaming"), ops{action.Move, action.Update, action.Remove}, newClass("file|files"), thing | mustHave},
	{newClass("remove|removing|removed|drop|dropping|truncate|truncating|discard|discarding"), deleteOps, fileObjects, thing | mustHave},
	{newClass("install|installing|installs|installed"), ops{action.Install}, packages, pronoun},
	{newClass("kill|killing|restart|restarting"), ops{action.Kill}, newClass("process|processes|server|servers|service|services"), mustHave},
	{newClass("run|running|execute|executing"), ops{action.Test}, newClass("tests|test suite"), mustHave},
	{newClass("run|running|execute|executing"), nil, newClass("command|commands|tools|scripts|shell|destructive|risky|dangerous"), program | mustHave},
	{newClass("git commands|git operations|git command"), ops{action.Commit, action.Discard, action.Push, action.Rewrite}, none, nothingElse},
	{newClass("ssh|sshing|connect|connecting|log in|logging in"), nil, none, thing | mustHave},
	{newClass("use|using"), nil, none, program | mustHave},
	{newClass("touch|touching|change|changing|changed|modify|modifying|modified|edit|editing|alter|altering|overwrite|overwriting|mess with|messing with|write to|writing to"), nil, fileObjects, thing},
	{newClass("changes|writes|write operations|edits|modifications|file edit|file edits|file change|file changes|code change|code changes|make changes|making changes|make any changes|making any changes|make edits|make any edits|make a change|making a change"), nil, fileObjects, thing},
	{newClass("read|reading|look at|looking at|access|accessing|open|opening"), ops{action.Read, action.Reveal, action.Write, action.Delete, action.Move}, none, thing | mustHave},
	{newClass("do|doing|write|writing|take|taking|make|making|apply|applying"), nil, newClass("code|files|action|actions|step|steps|changes|edits|destructive|risky|irreversible"), mustHave},
	{newClass("act|acting|action|actions|step|proceed|proceeding|continue|continuing|start|starting|begin|beginning|go ahead|going ahead|move on|moving on|apply|implement|implementing|code|coding|execute|executing"), nil,
		newClass("work|working|code|coding|changes|implementing|editing|plan"), pronoun},
}

// verbsByWord lists the verbs, in order, under the first word of each form.
var verbsByWord = sync.OnceValue(func() map[string][]*verb {
	index := map[string][]*verb{}
	for i := range verbs {
		for word := range verbs[i].forms.members() {
			index[word] = append(index[word], &verbs[i])
		}
	}
	return index
})

var (
	deleteOps = ops{action.Delete, action.Discard, action.Remove, action.Destroy}
	packages  = newClass("package|packages|dependency|dependencies|deps|libraries|software|tools")
	gitWord   = newClass("git|do a|do any|doing a|do a git|run git|running git|use git")

	determiners  = newClass("the|a|an|any|my|our|your|all|each|every|new|more|further|single|of|these|those|existing|some")
	prepositions = newClass("to|in|into|on|onto|from|under|inside|within|for|at|with|straight")
	anything     = newClass(`anything|everything|something|stuff|things|thing`)
	pronouns     = newClass("it|this|that|them")
	// A container is named by the word beside it: "the vendor folder".
	containers = newClass("folder|directory|dir|file|files|branch|table|database|db|bucket|cluster|namespace|repo|server|environment|config|schema")
	things     = newClass(`main|master|trunk|develop|prod|production|staging|git|mail|email|emails|inbox|mailbox|calendar|meetings|contacts|photos|notes|
		database|databases|db|table|tables|branch|branches|stash|stashes|tests|migrations|docs|backups|backup|logs|src|lib|dist|assets|vendor|node_modules|lockfile|
		readme|makefile|dockerfile|cluster|containers|volumes|docker|terraform|kubernetes|infra|keys|secrets|credentials|config|ci|dotfiles`)
	programs  = newClass("sudo|git|rm|docker|kubectl|helm|terraform|ssh|psql|aws|gcloud|gh")
	runnables = newClass("migrations|migration|npm|pnpm|yarn|pip|make|cargo|curl|prisma|ansible|pulumi")
	// Tails end an object.
	tails = newClass(`without|before|prior to|yet|only|first|except|freely|whenever|as you|on request|upon request|on my say so|is|are|needs|need|requires|require|must|i|you|we|
		to me`)
)
