"""Drives internal/cutproxy, a TCP proxy that breaks connections."""

import json
import subprocess


class Proxy:
    def __init__(self, binary, target, **flags):
        options = [f"-{name.replace('_', '-')}={value}" for name, value in flags.items()]
        command = [binary, f"-target={target}", *options]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.address = self._process.stdout.readline().strip()

    def do(self, *commands):
        """Returns the proxy's counts after the last command."""
        for command in commands:
            print(command, file=self._process.stdin, flush=True)
            counts = json.loads(self._process.stdout.readline())
        return counts

    def close(self):
        self._process.communicate()
