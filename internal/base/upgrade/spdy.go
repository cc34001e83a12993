package upgrade

import (
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// openSPDY waits until the client has opened each stream that it asked for.
func openSPDY(w http.ResponseWriter, request *http.Request, want wanted) (s streams, opened bool) {
	if _, err := httpstream.Handshake(request, w, []string{remotecommand.StreamProtocolV4Name}); err != nil {
		return s, false
	}
	gone, arrivals := request.Context().Done(), make(chan httpstream.Stream)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, request, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeResize {
				_, _ = io.Copy(io.Discard, stream)
				return
			}
			select {
			case arrivals <- stream:
			case <-gone:
			}
		}()
		return nil
	})
	if connection == nil {
		return s, false
	}
	var all []httpstream.Stream
	for s.status == nil || want.stdin && s.stdin == nil || want.stdout && s.stdout == nil || want.stderr && s.stderr == nil {
		select {
		case <-gone:
			return s, false
		case stream := <-arrivals:
			all = append(all, stream)
			switch stream.Headers().Get(corev1.StreamType) {
			case corev1.StreamTypeError:
				s.status = stream
			case corev1.StreamTypeStdin:
				s.stdin = stream
			case corev1.StreamTypeStdout:
				s.stdout = stream
			case corev1.StreamTypeStderr:
				s.stderr = stream
			}
		}
	}
	// The client hangs up. If this side did, it would reset streams that the client may not have read yet.
	s.finish = func() {
		for _, stream := range all {
			_ = stream.Close()
		}
		<-gone
	}
	return s, true
}
