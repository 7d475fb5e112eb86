package launch

import "fmt"

// A Queue is a cluster's share for some jobs.
type Queue struct {
	Name string `json:"name"`

	// Container is the largest one that may be asked for, and Max the most that all
	// of the queue's containers may have together. A zero is not known.
	Container Resources `json:"container"`
	Max       Resources `json:"max"`

	// StepMiB is the multiple to which a container's memory is rounded up.
	StepMiB int64 `json:"step_mib"`
}

// Holds returns nil if the queue can run the driver and one executor at once, and
// else says what is too large.
func (q Queue) Holds(c Containers) error {
	driver, executor := q.Round(c.Driver), q.Round(c.Executor)
	both := Resources{driver.MiB + executor.MiB, driver.Cores + executor.Cores}
	switch {
	case !executor.Fits(q.Container):
		return fmt.Errorf("an executor takes %s with its overhead, and a container in the queue %q may have %s", executor, q.Name, q.Container)
	case !driver.Fits(q.Container):
		return fmt.Errorf("the driver or application master takes %s with its overhead, and a container in the queue %q may have %s", driver, q.Name, q.Container)
	case !both.Fits(q.Max):
		return fmt.Errorf("the driver and one executor take %s with their overhead, and the whole queue %q may have %s", both, q.Name, q.Max)
	}
	return nil
}

// Round returns the size of the container that the queue gives for a request.
func (q Queue) Round(r Resources) Resources {
	if step := q.StepMiB; step > 0 {
		rounded := (r.MiB + step - 1) / step * step
		if r.MiB <= q.Container.MiB { // which need not be a multiple
			rounded = min(rounded, q.Container.MiB)
		}
		r.MiB = rounded
	}
	return r
}
