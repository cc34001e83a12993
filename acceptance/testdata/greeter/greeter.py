"""Keeps a ConfigMap for each Greeting, with nothing but Python's standard library."""
import base64, json, os, queue, ssl, sys, threading, time, urllib.error, urllib.request

config = json.load(open(os.environ["KUBECONFIG"]))
cluster, token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
GREETINGS = "/apis/example.com/v1/namespaces/%s/greetings" % os.environ["POD_NAMESPACE"]
CORE = "/api/v1/namespaces/%s/" % os.environ["POD_NAMESPACE"]
work = queue.Queue()


def call(method, path, body=None, token=token):
    headers = {"Content-Type": "application/json"}
    if token:
        headers["Authorization"] = "Bearer " + token
    request = urllib.request.Request(cluster["server"] + path, body and json.dumps(body).encode(), headers, method=method)
    return urllib.request.urlopen(request, context=tls)


def get(path):
    try:
        return json.load(call("GET", path))
    except urllib.error.HTTPError as error:
        if error.code != 404:
            raise


def watch(path):
    while True:
        try:
            listed = get(path)
            for item in listed["items"] + get(GREETINGS)["items"]:
                work.put(item["metadata"]["name"])
            for line in call("GET", path + "?watch=true&resourceVersion=" + listed["metadata"]["resourceVersion"]):
                work.put(json.loads(line)["object"]["metadata"]["name"])
        except Exception as error:
            print("watching again after", error, file=sys.stderr)
            time.sleep(0.1)


def reconcile(name):
    greeting = get(GREETINGS + "/" + name)
    if not greeting or greeting["metadata"].get("deletionTimestamp"):
        return
    owner = {"apiVersion": "example.com/v1", "kind": "Greeting", "name": name, "uid": greeting["metadata"]["uid"], "controller": True}
    data = {"text": "Hello, %s!" % greeting["spec"]["who"]}
    child = get(CORE + "configmaps/" + name)
    if not child:
        call("POST", CORE + "configmaps", {"metadata": {"name": name, "ownerReferences": [owner]}, "data": data})
    elif owner in child["metadata"].get("ownerReferences", []) and child.get("data") != data:
        call("PUT", CORE + "configmaps/" + name, dict(child, data=data))


def attempt(name, *request, **options):
    """Records how a request was answered, for a scenario to look at."""
    try:
        code = call(*request, **options).status
    except urllib.error.HTTPError as error:
        code = error.code
    if not get(CORE + "configmaps/" + name):
        call("POST", CORE + "configmaps", {"metadata": {"name": name}, "data": {"code": str(code)}})


if "--try-without-token" in sys.argv:
    attempt("answer", "GET", GREETINGS, token=None)
if "--try-exec" in sys.argv:
    attempt("answer", "POST", CORE + "pods/web/exec?command=true&stdout=true")
for path in GREETINGS, CORE + "configmaps":
    threading.Thread(target=watch, args=(path,), daemon=True).start()
while True:
    name = work.get()
    try:
        reconcile(name)
    except Exception as error:
        print("ERROR", name, error, file=sys.stderr)
        threading.Timer(0.05, work.put, [name]).start()
