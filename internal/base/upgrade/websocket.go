package upgrade

import (
	"net/http"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/streaming/pkg/httpstream/wsstream"
)

// openWebSocket accepts any version of the channel protocol.
func openWebSocket(w http.ResponseWriter, request *http.Request, want wanted) (s streams, opened bool) {
	channel := func(used bool, as wsstream.ChannelType) wsstream.ChannelType {
		if used {
			return as
		}
		return wsstream.IgnoreChannel
	}
	channels := []wsstream.ChannelType{
		remotecommand.StreamStdIn:  channel(want.stdin, wsstream.ReadChannel),
		remotecommand.StreamStdOut: channel(want.stdout, wsstream.WriteChannel),
		remotecommand.StreamStdErr: channel(want.stderr, wsstream.WriteChannel),
		remotecommand.StreamErr:    wsstream.WriteChannel,
		remotecommand.StreamResize: wsstream.IgnoreChannel,
	}
	protocols := wsstream.NewDefaultChannelProtocols(channels)
	protocols[remotecommand.StreamProtocolV5Name] = wsstream.ChannelProtocolConfig{Binary: true, Channels: channels}
	protocols[remotecommand.StreamProtocolV4Name] = wsstream.ChannelProtocolConfig{Binary: true, Channels: channels}
	protocols["v4."+wsstream.Base64ChannelWebSocketProtocol] = wsstream.ChannelProtocolConfig{Channels: channels}

	socket := wsstream.NewConn(protocols)
	// The library logs each connection that breaks, as faults do by design.
	protocol, open, err := socket.Open(w, request.WithContext(logr.NewContext(request.Context(), logr.Discard())))
	if err != nil {
		return s, false
	}
	s = streams{
		stdout: open[remotecommand.StreamStdOut], stderr: open[remotecommand.StreamStdErr], status: open[remotecommand.StreamErr],
		statusAsText: !strings.HasPrefix(protocol, "v"), finish: func() { _ = socket.Close() },
	}
	if want.stdin {
		s.stdin = open[remotecommand.StreamStdIn]
	}
	// Some clients wait for a first, empty message.
	_, err = s.stdout.Write(nil)
	return s, err == nil
}
