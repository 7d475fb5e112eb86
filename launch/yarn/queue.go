package yarn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/internal/web"
)

// Errors of [Client.Queue], beside [launch.ErrNotFound].
var (
	// ErrUnusableQueue says that the queue takes no applications: it is stopped, or only
	// holds other queues.
	ErrUnusableQueue = errors.New("the queue takes no applications")

	// ErrMayBeCreated goes with launch.ErrNotFound if the scheduler may create the queue
	// for a job that names it.
	ErrMayBeCreated = errors.New("the scheduler may create it")
)

// A node is a queue of the capacity scheduler or of the fair one.
type node struct {
	QueueName, State string
	Queues           children
	ChildQueues      children

	MaximumAllocation, MaxContainerAllocation size
	MaxEffectiveCapacity, MaxResources        size

	AutoCreateChildQueueEnabled bool
	AutoCreationEligibility     string
}

type size struct{ Memory, VCores int64 }

type children []node

// UnmarshalJSON takes both {"queue": [...]} and the bare list of Hadoop 2.
func (c *children) UnmarshalJSON(text []byte) error {
	var wrapped struct{ Queue web.List[node] }
	if json.Unmarshal(text, &wrapped) == nil && wrapped.Queue != nil || string(text) == "{}" {
		*c = children(wrapped.Queue)
		return nil
	}
	return json.Unmarshal(text, (*web.List[node])(c))
}

// Queue returns the limits of a queue, given by its path or by its own name. They are
// those of the nodes that are up now. Max has no cores, which YARN by default does not count.
func (c *Client) Queue(ctx context.Context, name string) (launch.Queue, error) {
	q, err := c.queue(ctx, name)
	if err != nil {
		return q, fmt.Errorf("yarn: queue %q: %w", name, err)
	}
	return q, nil
}

func (c *Client) queue(ctx context.Context, name string) (launch.Queue, error) {
	answer, err := get[struct {
		Scheduler struct {
			SchedulerInfo struct {
				node
				RootQueue *node
			}
		}
	}](ctx, c, "/scheduler", nil)
	root, fair := &answer.Scheduler.SchedulerInfo.node, answer.Scheduler.SchedulerInfo.RootQueue
	if root = cmp.Or(fair, root); errors.Is(err, launch.ErrNotFound) || err == nil && root.QueueName == "" {
		return launch.Queue{}, fmt.Errorf("the answer is not that of a capacity or fair scheduler: %w", errors.ErrUnsupported)
	} else if err != nil {
		return launch.Queue{}, err
	}

	var (
		found   *node
		leaves  []string
		creates = fair != nil
	)
	root.walk("", func(path string, n *node) {
		isLeaf := len(n.Queues)+len(n.ChildQueues) == 0
		if path == name || path == "root."+name || fair == nil && n.QueueName == name && (found == nil || isLeaf) {
			found = n
		}
		if creates = creates || n.AutoCreateChildQueueEnabled || n.AutoCreationEligibility != "" && n.AutoCreationEligibility != "off"; isLeaf {
			leaves = append(leaves, strings.TrimPrefix(path, "root."))
		}
	})
	switch {
	case found == nil && creates:
		return launch.Queue{}, fmt.Errorf("%w, but %w", launch.ErrNotFound, ErrMayBeCreated)
	case found == nil:
		return launch.Queue{}, fmt.Errorf("%w among %.300s", launch.ErrNotFound, strings.Join(leaves, ", "))
	case len(found.Queues)+len(found.ChildQueues) > 0:
		return launch.Queue{}, fmt.Errorf("%w, since it is the parent of others", ErrUnusableQueue)
	case found.State != "" && found.State != "RUNNING":
		return launch.Queue{}, fmt.Errorf("%w, since it is %s", ErrUnusableQueue, found.State)
	}
	largest := cmp.Or(found.MaximumAllocation, found.MaxContainerAllocation)
	q := launch.Queue{
		Name: name, Container: launch.Resources{MiB: largest.Memory, Cores: largest.VCores},
		Max: launch.Resources{MiB: cmp.Or(found.MaxEffectiveCapacity, found.MaxResources).Memory},
	}
	if fair == nil { // the fair scheduler has a step of its own
		q.StepMiB = c.stepMiB
	}
	return q, nil
}

func (n *node) walk(parent string, visit func(path string, n *node)) {
	path := strings.TrimPrefix(parent+"."+n.QueueName[strings.LastIndexByte(n.QueueName, '.')+1:], ".")
	visit(path, n)
	for _, list := range []children{n.Queues, n.ChildQueues} {
		for i := range list {
			list[i].walk(path, visit)
		}
	}
}
