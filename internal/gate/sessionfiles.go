package gate

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/worktree"
)

const (
	maxSessions = 256 // whose files are kept in memory
	maxPolled   = 16  // calls whose snapshots are kept fresh, in all sessions
	maxJobs     = 4   // calls of one session that are watched for losses after their result, or without one
)

// sessionFiles holds what is known, in memory, of each active session's files.
type sessionFiles struct {
	mu       sync.Mutex
	sessions map[string]*files
	polled   []polled
	// forPerson is news that the next session to send an event passes on.
	forPerson string
}

// A polled is a call whose snapshot is kept fresh.
type polled struct {
	session, token string
	task           *task
}

// files is what is known of one session's files.
type files struct {
	used   time.Time // guarded by the sessionFiles' mu
	load   sync.Once
	record *worktree.Record

	mu     sync.Mutex
	warned bool
	// jobs go on in the background, and open have had no result yet.
	jobs, open []*store.Saved
	told       map[string]bool
	news       string
}

func (s *sessionFiles) of(session string) *files {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions == nil {
		s.sessions = map[string]*files{}
	}
	if s.sessions[session] == nil {
		if len(s.sessions) == maxSessions {
			delete(s.sessions, slices.MinFunc(slices.Collect(maps.Keys(s.sessions)), func(a, b string) int {
				return s.sessions[a].used.Compare(s.sessions[b].used)
			}))
		}
		s.sessions[session] = &files{told: map[string]bool{}}
	}
	s.sessions[session].used = time.Now()
	return s.sessions[session]
}

// forget forgets every session, as after an erasure.
func (s *sessionFiles) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions, s.forPerson = nil, ""
}

// wait notes the task that keeps a call's snapshot fresh, and ends the oldest if there are too many.
func (s *sessionFiles) wait(session, token string, t *task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.polled = append(s.polled, polled{session, token, t}); len(s.polled) > maxPolled {
		s.polled[0].task.cancel()
		s.polled = s.polled[1:]
	}
}

// stopWaiting ends the tasks of a session's call, or with no token of all its calls.
// It reports whether there were any.
func (s *sessionFiles) stopWaiting(session, token string) bool {
	var ended []*task
	s.mu.Lock()
	s.polled = slices.DeleteFunc(s.polled, func(p polled) bool {
		chosen := p.session == session && (token == "" || p.token == token)
		if chosen {
			p.task.cancel()
			ended = append(ended, p.task)
		}
		return chosen
	})
	s.mu.Unlock()
	for _, t := range ended {
		<-t.done
	}
	return len(ended) > 0
}

// tellPerson leaves news for the person.
func (s *sessionFiles) tellPerson(news string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forPerson = news
}

func (s *sessionFiles) takeForPerson() (news string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	news, s.forPerson = s.forPerson, ""
	return news
}

// firstWarning reports whether the session has not been told yet what has no copy.
func (f *files) firstWarning() (first bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	first, f.warned = !f.warned, true
	return first
}

func (f *files) addJob(s *store.Saved) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.jobs = append(f.jobs[max(len(f.jobs)+1-maxJobs, 0):], s)
}

func (f *files) began(s *store.Saved) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !s.Asked {
		f.open = append(f.open[max(len(f.open)+1-maxJobs, 0):], s)
	}
}

func (f *files) ended(token string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.open = slices.DeleteFunc(f.open, func(s *store.Saved) bool { return s.Token == token })
}

// watched returns the calls to look at for losses. Between turns those without a
// result are among them, and it is their last look: from then on the person is at work.
func (f *files) watched(betweenTurns bool) (calls []*store.Saved) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if calls = slices.Clone(f.jobs); betweenTurns {
		calls, f.jobs, f.open = append(calls, f.open...), nil, nil
	}
	return calls
}

// untold returns those of the losses that it has not returned before.
func (f *files) untold(losses []worktree.Loss) []worktree.Loss {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(losses, func(l worktree.Loss) (told bool) {
		told, f.told[l.Name] = f.told[l.Name], true
		return told
	})
}

func (f *files) tell(news string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.news = paragraphs(f.news, news)
}

func (f *files) takeNews() (news string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	news, f.news = f.news, ""
	return news
}
