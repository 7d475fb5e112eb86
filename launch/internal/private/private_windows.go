package private

import (
	"io/fs"
	"os"
)

// No job is started on Windows, so nothing there needs a lock.

func ownedByUs(fs.FileInfo) bool     { return true }
func tryLock(*os.File) (bool, error) { return true, nil }
func unlock(*os.File)                {}
