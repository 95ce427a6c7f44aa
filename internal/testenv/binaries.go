package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// bin is where Main has built the programs.
var bin string

// Main builds belay and belay-hook, and runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "belay-bin-"); err == nil {
		err = os.Chmod(bin, 0o755) // hosts run as another user
	}
	if err == nil {
		build := exec.Command("go", "build", "-o", bin, "./cmd/...")
		build.Dir, build.Env, build.Stderr = Checkout(), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		err = build.Run()
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, "cannot build the programs:", err)
	}
	os.RemoveAll(bin)
	os.Exit(status)
}

// Bin returns the directory of the programs that [Main] built.
func Bin() string { return bin }
