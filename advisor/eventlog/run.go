package eventlog

import "time"

// A Run is one attempt of an application.
type Run struct {
	AppID string
	Name  string

	// Version is Spark's, such as "3.5.5".
	Version string

	// Conf holds Spark's properties as the application started, with secrets masked.
	Conf map[string]string

	// Duration is from Start to the application's end, or to the last event if it has not Finished.
	Start    time.Time
	Duration time.Duration
	Finished bool

	// Compacted says that the History Server has dropped finished jobs from the log.
	Compacted bool

	// Timeline holds the phases that the run has reached, in the order in which it did.
	Timeline []Step

	// TimeToFirstTask is from Start to the first task's launch, or 0 if none was launched.
	TimeToFirstTask time.Duration

	// Failure is why the last job failed, or empty. A failure outside any job is not in an event log.
	Failure string

	Jobs Counts
	Work

	// InJobs is the time in which any job ran. No more than PeakTasks ran at once.
	InJobs    time.Duration
	PeakTasks int64

	// Heap is the bytes that each executor was given. In local mode they are the driver's.
	Heap int64

	Stages    []Stage
	Executors []Executor
	Joins     []Join
	Scans     []Scan
}

// A Step is the time from a run's start to a phase.
type Step struct {
	Phase   Phase         `json:"phase"`
	Elapsed time.Duration `json:"elapsed_ns"`
}

// A Phase is a step in the start of an application.
type Phase string

// The phases, in their usual order.
const (
	Started        Phase = "application start"
	ExecutorsReady Phase = "executors ready" // the first of them
	Planned        Phase = "query planned"   // the last one before the first job
	FirstJob       Phase = "first job"
	FirstTask      Phase = "first task"
	Finished       Phase = "finished"
)

// Counts say how jobs, or attempts of tasks, have ended.
type Counts struct {
	Succeeded, Failed, Killed int64
}

// Ended returns their sum.
func (c Counts) Ended() int64 { return c.Succeeded + c.Failed + c.Killed }

// Work is the sum over some attempts of tasks that have ended.
type Work struct {
	Tasks Counts

	// TaskTime is from launch to finish. RunTime is the part in which an executor ran
	// the task, and GCTime the part of that in which its JVM collected garbage.
	TaskTime, RunTime, GCTime time.Duration

	InputBytes, OutputBytes             int64
	ShuffleReadBytes, ShuffleWriteBytes int64

	// SpilledBytes is the size on disk of what was spilled, and SpilledMemory its size in memory.
	SpilledBytes, SpilledMemory int64
}

func (w *Work) add(o Work) {
	w.Tasks = Counts{w.Tasks.Succeeded + o.Tasks.Succeeded, w.Tasks.Failed + o.Tasks.Failed, w.Tasks.Killed + o.Tasks.Killed}
	w.TaskTime += o.TaskTime
	w.RunTime += o.RunTime
	w.GCTime += o.GCTime
	w.InputBytes += o.InputBytes
	w.OutputBytes += o.OutputBytes
	w.ShuffleReadBytes += o.ShuffleReadBytes
	w.ShuffleWriteBytes += o.ShuffleWriteBytes
	w.SpilledBytes += o.SpilledBytes
	w.SpilledMemory += o.SpilledMemory
}

// A Stage is one attempt of a stage that was submitted.
type Stage struct {
	ID, Attempt int
	Name        string

	// InQuery says that it is a part of Spark SQL, or of a DataFrame's action.
	InQuery bool

	Failed bool
	Work

	// Of the tasks that succeeded, Largest has read the most records. Each field of
	// Median is the median by itself.
	Median, Largest Task
}

// A Task is the size of one. It counts what it has read from storage and from a shuffle.
type Task struct {
	Time           time.Duration
	Records, Bytes int64
}

// An Executor is one that joined the application. In local mode that is the driver.
type Executor struct {
	ID, Host string
	Cores    int64
	Lifetime time.Duration
	Tasks    Counts

	// Unreachable counts the tasks elsewhere that failed since they could not fetch
	// from it, and FetchFailed those here that could not fetch from anywhere.
	Unreachable, FetchFailed int64

	// PeakHeap is the most that was in use at any sample, or 0 if Spark took none.
	PeakHeap int64

	// Error is the innermost cause of the last task that failed on it. Removed is why it left early.
	Error, Removed string
}

// A Join is one that shuffled both its sides.
type Join struct {
	// Query is its number in Spark's SQL tab, and Stage the ID of the stage that joined.
	Query int64
	Stage int

	// Type is Spark's, such as Inner or LeftOuter.
	Type string

	// LeftBytes and RightBytes are the sides' sizes in memory, or 0 where a side came without a shuffle.
	LeftBytes, RightBytes int64
}

// A Scan is a query's read of files.
type Scan struct {
	Query int64
	Table string

	// Kept is how many of its Rows passed the filter right after it, or all if there is none.
	Files, Rows, Kept int64

	// Pruned says that a filter ruled out partitions or files.
	Pruned bool
}

// CoreTime returns the sum of the time for which the run held each core of an executor.
func (r *Run) CoreTime() (sum time.Duration) {
	for _, e := range r.Executors {
		sum += e.Lifetime * time.Duration(e.Cores)
	}
	return sum
}

// PeakHeap returns the largest of any executor.
func (r *Run) PeakHeap() (peak int64) {
	for _, e := range r.Executors {
		peak = max(peak, e.PeakHeap)
	}
	return peak
}
