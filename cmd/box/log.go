//go:build linux

package main

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"box/box"
)

func newLog() *cobra.Command {
	var follow, asJSON bool
	cmd := onOneBox(&cobra.Command{
		Use:     "log [NAME]",
		Aliases: []string{"logs"},
		Short:   "Show where a box connected, and what it was refused",
		Example: `  box log
  box log shop-1 --follow
  box log shop-1 --json | jq -r 'select(.decision == "refused") | .host'`,
	}, func(ctx context.Context, name string) error {
		for entry, err := range box.Log(ctx, name, follow) {
			if err == nil && asJSON {
				err = printJSON(entry, "")
			} else if err == nil {
				_, err = fmt.Println(formatEntry(entry))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "wait for more")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, one object a line")
	return cmd
}

func formatEntry(e box.LogEntry) string {
	detail := e.Reason
	if detail == "" || e.BytesSent > 0 {
		detail = "sent " + byteCount(e.BytesSent) + ", received " + byteCount(e.BytesReceived)
	}
	if e.Route != "" {
		request := strings.TrimSpace(fmt.Sprintf("route %s: %s %s", e.Route, e.Method, e.Path))
		if e.Status != 0 {
			request += fmt.Sprint(" ", e.Status)
		}
		if e.Reason != "" && e.Reason != detail {
			request += ", " + e.Reason
		}
		detail = request + ", " + detail
	}
	if e.Count > 1 {
		detail += fmt.Sprintf(" (%d times)", e.Count)
	}
	target := net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port)))
	return escape(fmt.Sprintf("%s  %-7s  %-32s  %s", e.Time.Local().Format(time.DateTime), e.Decision, target, detail))
}

func byteCount(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }
