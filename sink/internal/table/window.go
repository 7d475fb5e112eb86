package table

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/slipway/slipway/sink/internal/chsql"
)

// inspectStore reads the deduplication window of a MergeTree, and checks that
// the user may see how far it has moved.
func (t *Table) inspectStore(ctx context.Context, query Querier, o *object) error {
	system := "merge_tree_settings"
	if o.replicated() || o.shared() {
		system = "replicated_merge_tree_settings"
	}
	rows, err := query(ctx, "SELECT name, value FROM system."+system+" WHERE name LIKE '%deduplication_window%'")
	if denied(err) {
		t.needGrant("the user cannot read the default deduplication window", "SELECT ON system."+system)
	} else if err != nil {
		return err
	}
	settings := map[string]string{}
	for _, r := range rows {
		settings[r[0]] = r[1]
	}
	tokens, _ := chsql.Scan(o.engineFull)
	if i := slices.IndexFunc(tokens, func(t chsql.Token) bool { return t.Is("SETTINGS") }); i >= 0 {
		for ; i+2 < len(tokens); i++ {
			if tokens[i].Kind == chsql.Word && tokens[i+1].Is("=") {
				settings[tokens[i].Text] = tokens[i+2].Text
			}
		}
	}
	o.window, o.windowTime = atoi(settings[o.windowSetting()]), math.MaxInt64
	if o.replicated() || o.shared() {
		o.windowTime = time.Duration(min(atoi(settings[windowTimeSetting]), math.MaxInt32)) * time.Second
	}

	system, columns := "parts", "toString(count())"
	if o.replicated() {
		system, columns = "replicas", "concat(zookeeper_name, ':', zookeeper_path)"
	}
	rows, err = query(ctx, "SELECT "+columns+" FROM system."+system+" WHERE "+o.name.Match("table"))
	switch {
	case denied(err):
		t.needGrant("the user cannot see whether a token is still in the window of "+o.name.String(), "SELECT ON system."+system)
		o.blind = true
		return nil
	case err == nil && o.replicated() && len(rows) == 1:
		o.keeperPath = rows[0][0]
	}
	return err
}

const windowTimeSetting = "replicated_deduplication_window_seconds"

func (o *object) windowSetting() string {
	if o.replicated() || o.shared() {
		return "replicated_deduplication_window"
	}
	return "non_replicated_deduplication_window"
}

// Window returns the smallest window, in parts.
func (t *Table) Window() int64 {
	window := int64(math.MaxInt64)
	for _, t := range t.everywhere() {
		for _, o := range t.objects {
			if o.stores() {
				window = min(window, o.window)
			}
		}
	}
	return window
}
