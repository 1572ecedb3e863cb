"""A loopback DNS server with TXT records only."""

import socketserver

import dns.message
import dns.rcode
import dns.rdataclass
import dns.rdatatype
import dns.rrset
from dns.rdtypes.ANY.TXT import TXT

from tests.support.background import InBackground


class Nameserver(InBackground, socketserver.UDPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.records, self.asked = {}, []
        self.is_silent = self.is_failing = False
        self.port = self.server_address[1]
        self.address = f"127.0.0.1:{self.port}"

    def publish_key(self, domain):
        record = domain["records"][0]
        self.records[record["name"]] = [record["value"]]


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        wire, socket = self.request
        query = dns.message.from_wire(wire)
        owner = query.question[0].name
        name, response = owner.to_text(omit_final_dot=True), dns.message.make_response(query)
        self.server.asked.append(name)
        if self.server.is_failing:
            response.set_rcode(dns.rcode.SERVFAIL)
        elif name not in self.server.records:
            response.set_rcode(dns.rcode.NXDOMAIN)
        elif texts := self.server.records[name]:
            response.answer.append(dns.rrset.from_rdata_list(owner, 60, list(map(_in_chunks, texts))))
        if not self.server.is_silent:
            socket.sendto(response.to_wire(), self.client_address)


def _in_chunks(text):
    raw = text.encode()
    return TXT(dns.rdataclass.IN, dns.rdatatype.TXT, [raw[start : start + 255] for start in range(0, len(raw), 255)])
