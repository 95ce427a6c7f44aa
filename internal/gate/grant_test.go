package gate_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/testenv"
)

func TestAPathWithAnAddressInItCoversWhatIsUnderIt(t *testing.T) {
	r := newRig(t)
	drive := filepath.Join(r.caller.Env.Get("HOME"), "Drive-owner@example.com")
	testenv.Write(t, drive, map[string]string{"old/a.txt": "a\n", "new/b.txt": "b\n"})
	r.must(r.Grant(gate.Grant{Op: action.Delete, Target: drive + "/old", Until: r.now().Add(time.Hour)}))
	r.want(action.Allow, "rm "+drive+"/old/a.txt")
	r.must(r.Answer([]string{r.want(action.Ask, "rm -r "+drive+"/new").ID}, false, ""))
	r.want(action.Deny, "rm "+drive+"/new/b.txt")
	if grants, _ := r.Grants(); strings.Contains(grants[0].Target, "owner@") {
		t.Errorf("the address was stored: %s", grants[0].Target)
	}
}
