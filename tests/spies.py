import threading


def threads_that_call(monkeypatch, owner, name):
    """Give a set that fills with the threads which call this function from now on."""
    threads = set()
    function = getattr(owner, name)

    def noting_the_thread(*arguments, **keywords):
        threads.add(threading.current_thread())
        return function(*arguments, **keywords)

    monkeypatch.setattr(owner, name, noting_the_thread)
    return threads
