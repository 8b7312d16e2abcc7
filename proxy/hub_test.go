package proxy

import (
	"strings"
	"testing"
)

func TestReadsHub(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	for want, requests := range map[bool][]string{
		true: {
			"GET /api/agent-harnesses",
			"GET /api/datasets",
			"GET /api/models/Team/model.v2",
			"GET /api/models/team/model/revision/refs%2Fpr%2F1",
			"GET /api/datasets/team/set/tree/v1.0/data%2Ftrain",
			"GET /api/models/team/model/xet-read-token/" + commit,
			"POST /api/datasets/team/set/paths-info/main",
			"HEAD /team/model/resolve/main/config.json",
			"GET /datasets/team/set/resolve/v1.0/data/rows.csv",
			"GET /api/resolve-cache/models/team/model/" + commit + "/config.json",
			"GET /api/buckets/team",
			"GET /api/buckets/team/store/tree",
			"POST /api/buckets/team/store/paths-info",
			"HEAD /buckets/team/store/resolve/a%2Fb",
			"GET /api/buckets/team/store/xet-read-token",
			// Without an owner.
			"GET /api/models/gpt2",
			"GET /api/models/gpt2/tree/" + commit,
			"POST /api/datasets/squad/paths-info/refs%2Fconvert%2Fparquet",
			"HEAD /gpt2/resolve/main/config.json",
			// Only named like something else.
			"GET /api/models/team/tree/tree/main",
			"GET /team/resolve/resolve/main/file",
			"GET /team/model/resolve/main/xet-write-token/jwt",
			"GET /api/models/team/model/tree/main/settings",
		},
		false: {
			"GET /",
			"GET /api",
			"POST /api/repos/create",
			"DELETE /api/repos/delete",
			"POST /api/models",
			"POST /api/buckets/team/store",
			"DELETE /api/buckets/team/store",
			"POST /api/buckets/team/store/batch",
			"POST /api/models/team/model/preupload/main",
			"POST /api/models/team/model/commit/main",
			"POST /api/models/team/model/tree/main",
			"DELETE /api/models/team/model/paths-info/main",
			"PUT /team/model/resolve/main/file",
			"POST /api/resolve-cache/models/team/model",
			"POST /team/model.git/info/lfs/objects/batch",
			// These GETs give credentials, or begin a write.
			"GET /api/whoami-v2",
			"GET /api/settings/webhooks",
			"GET /settings/tokens",
			"GET /oauth/authorize",
			"GET /api/jobs/team",
			"GET /api/models/team/model/xet-write-token/main",
			"GET /api/buckets/team/store/xet-write-token",
			"GET /api/spaces/team/app/jwt",
			"GET /api/spaces/team/app/secrets",
			"GET /api/models/team/model/settings",
			"GET /team/model.git/info/refs",
			"GET /api/models/gpt2/xet-write-token/main",
			"GET /api/models/gpt2/jwt",
			// An owner, repository, revision or file that is named like a read.
			"GET /api/models/team/tree/xet-write-token/main",
			"GET /api/models/team/revision/jwt",
			"GET /api/models/resolve/main/xet-write-token/main",
			"GET /api/models/team/model/xet-write-token/tree",
			"GET /api/models/gpt2/xet-write-token/tree",
			"POST /api/models/team/paths-info/commit/main",
			"POST /api/models/team/model/commit/paths-info",
			"POST /api/models/gpt2/branch/paths-info",
			"POST /api/buckets/team/paths-info",
			"POST /api/buckets/team/paths-info/batch",
			"GET /team/resolve/info/refs",
			"GET /datasets/team/resolve/info/refs",
			// Spellings that a server may read otherwise.
			"GET /API/models/resolve/main/xet-write-token/main",
			"GET /api;x/models/resolve/main/xet-write-token/main",
			"GET /Datasets/team/resolve/info/refs",
			"GET /api/models/gpt2/JWT",
			"GET /api/models/gpt2/%6awt",
			"GET /%61pi/models/resolve/main/xet-write-token/main",
			"GET /api/models/team%2Fmodel%2Fjwt",
			"GET /api/models/team/model%2Fxet-write-token/tree",
			"GET /api/models/team/model//jwt",
			"POST /api/models/team%2Fmodel/commit/paths-info",
		},
	} {
		for _, request := range requests {
			method, path, _ := strings.Cut(request, " ")
			if got := readsHub(method, path); got != want {
				t.Errorf("readsHub(%s) = %v", request, got)
			}
		}
	}
}
