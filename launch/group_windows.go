package launch

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// Spark's launcher for Windows is a batch file, and cmd.exe would interpret the
// job's arguments.
var errCannotStart = fmt.Errorf("on Windows: %w", errors.ErrUnsupported)

func ownGroup() (*syscall.SysProcAttr, error) { return nil, errCannotStart }

func stopGroup(*os.Process, bool) {}
