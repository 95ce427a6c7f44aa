package remote

import "github.com/belay-dev/belay/internal/gate"

// The routes for what agents earn.
var (
	Autonomy    = Route[None, Switch]{get, "/v1/autonomy", Reader, "Say whether autonomy is on"}
	SetAutonomy = Route[Switch, Switch]{post, "/v1/autonomy", Owner, "Turn autonomy on or off"}
	Calibrate   = Route[None, []gate.Proposal]{get, "/v1/calibration", Reader, "Propose the privileges' thresholds from past approvals"}
	AcceptDebt  = Route[None, []gate.Forgiven]{post, "/v1/debt/accept", Owner, "Forgive the debt that agents have added"}
)
