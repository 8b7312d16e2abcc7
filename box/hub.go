package box

// hubDownloadHosts are where the Hub, or a mirror of it, sends a client for a file's contents.
var hubDownloadHosts = []string{
	"cdn-lfs.hf.co", "cdn-lfs-us-1.hf.co", "cdn-lfs-eu-1.hf.co", "*.cdn.hf.co", "*.xethub.hf.co", "*.xethub-eu.hf.co",
}
