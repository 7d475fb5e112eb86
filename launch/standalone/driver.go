package standalone

import (
	"context"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/internal/listener"
)

// driverUI is what has been learned from the driver's own REST API. A master does not
// say which application is a driver's, so each that began after it is asked for its tag.
type driverUI struct {
	appID, api string
	others     map[string]bool // the applications that are not the driver's
	phases     map[launch.Phase]time.Time
}

// The master gives an application's address only on its page.
var uiLink = regexp.MustCompile(`href="([^"]+)"[^>]*>\s*Application Detail UI`)

// readPhases reports whether it would have seen a first task.
func (c *Client) readPhases(ctx context.Context, m master, d driver, tag string) (visible bool) {
	visible = true
	for _, candidate := range slices.Concat(m.ActiveApps, m.CompletedApps) {
		if c.appID == "" && candidate.StartTime >= d.StartTime && !c.others[candidate.ID] {
			visible = c.identify(ctx, m, candidate, tag) && visible
		}
	}
	if _, done := c.phases[launch.FirstTask]; c.appID == "" || done {
		return visible || done
	}

	var (
		executors []struct {
			ID      string
			AddTime uiTime
		}
		jobs   []struct{ SubmissionTime uiTime }
		stages []struct{ StageID, AttemptID int }
	)
	if c.web.JSON(ctx, c.api+"/allexecutors", &executors) != nil || c.web.JSON(ctx, c.api+"/jobs", &jobs) != nil ||
		c.web.JSON(ctx, c.api+"/stages?status=active&status=complete&status=failed", &stages) != nil {
		return false
	}
	for _, e := range executors {
		if e.ID != "driver" {
			c.note(launch.ExecutorsReady, e.AddTime)
		}
	}
	for _, job := range jobs {
		c.note(launch.FirstJob, job.SubmissionTime)
	}
	// A task is in the API at once, but a stage's count of them may lag by 10 s.
	for _, stage := range stages {
		var tasks []struct{ LaunchTime uiTime }
		if c.web.JSON(ctx, fmt.Sprintf("%s/stages/%d/%d/taskList?length=1", c.api, stage.StageID, stage.AttemptID), &tasks) != nil {
			return false
		}
		for _, task := range tasks {
			c.note(launch.FirstTask, task.LaunchTime)
		}
	}
	return true
}

// identify reports whether it could tell whose an application is.
func (c *Client) identify(ctx context.Context, m master, candidate app, tag string) bool {
	page, _ := c.web.Get(ctx, m.url+"/app/?appId="+url.QueryEscape(candidate.ID))
	link := uiLink.FindSubmatch(page)
	if link == nil {
		return false
	}
	ui := strings.TrimRight(html.UnescapeString(string(link[1])), "/")
	if strings.HasPrefix(ui, "/") { // through the master as a proxy
		ui = m.url + ui
	}
	api := ui + "/api/v1/applications/" + url.PathEscape(candidate.ID)
	var environment struct{ SparkProperties [][2]string }
	if c.web.JSON(ctx, api+"/environment", &environment) != nil || len(environment.SparkProperties) == 0 {
		return false
	}
	if c.others[candidate.ID] = !slices.Contains(environment.SparkProperties, [2]string{listener.TagKey, tag}); !c.others[candidate.ID] {
		c.appID, c.api, c.phases[launch.DriverUp] = candidate.ID, api, time.UnixMilli(candidate.StartTime)
	}
	return true
}

func (c *Client) note(phase launch.Phase, at uiTime) {
	if first, ok := c.phases[phase]; !at.IsZero() && (!ok || at.Before(first)) {
		c.phases[phase] = at.Time
	}
}

type uiTime struct{ time.Time }

func (t *uiTime) UnmarshalJSON(text []byte) error {
	t.Time, _ = time.Parse(`"2006-01-02T15:04:05.000GMT"`, string(text))
	return nil
}
