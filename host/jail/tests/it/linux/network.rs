//! No way to the host's network or sockets, but for what the user opens.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use deepreef_jail::{Jail, JailError, Spec};

use super::probe::probe;
use super::scene::{Run, Scene};

super::tests! {
    network_needs_a_grant: BOTH,
    host_sockets_are_closed_even_with_network: BOTH,
    own_sockets_work_in_temp: NAMESPACES,
    loopback_lasts_for_the_session: NAMESPACES,
    opened_ports_work_in_both_directions: NAMESPACES,
    busy_port_is_a_clear_error: NAMESPACES,
}

/// A server on the host that greets one client.
fn host_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.accept().unwrap().0.write_all(b"host").unwrap());
    port
}

fn network_needs_a_grant(scene: Scene) {
    let fetch = probe(&format!("fetch {}", host_server()));
    let jail = scene.start();
    jail.fails(&fetch);
    assert_eq!(jail.passes(&Spec { network: true, ..fetch }), "host");
}

fn host_sockets_are_closed_even_with_network(scene: Scene) {
    let jail = scene.start();
    let name = scene.root.to_str().unwrap();
    let _hidden = UnixListener::bind(scene.path("../socket")).unwrap();
    let _visible = UnixListener::bind(scene.path("socket")).unwrap();
    let _datagram = UnixDatagram::bind(scene.path("datagram")).unwrap();
    let _abstract =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
    for attempt in
        ["unix ../socket", "unix socket", "datagram datagram", &format!("abstract {name}")]
    {
        jail.passes(&Spec { unconfined: true, ..probe(attempt) });
        jail.fails(&probe(attempt));
        jail.fails(&Spec { network: true, ..probe(attempt) });
    }
}

fn own_sockets_work_in_temp(scene: Scene) {
    scene.start().passes(&probe("own-unix $TMPDIR/socket"));
}

fn loopback_lasts_for_the_session(scene: Scene) {
    let (jail, other) = (scene.start(), scene.start());
    let (_server, mut output) = jail.begin(&probe("serve 0")).unwrap();
    let fetch = probe(&format!("fetch {}", output.line()));
    assert_eq!(jail.passes(&fetch), "hello");
    other.fails(&fetch);
}

fn opened_ports_work_in_both_directions(mut scene: Scene) {
    let outward = host_server();
    scene.layout.host_ports.push(outward);
    // Another test can take a free port between finding it and using it.
    let (jail, inward) = (0..20)
        .find_map(|_| {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            scene.layout.published_ports = vec![port];
            Some((Jail::start(scene.layout.clone()).ok()?, port))
        })
        .unwrap();
    assert_eq!(jail.passes(&probe(&format!("fetch {outward}"))), "host");

    let (_server, mut output) = jail.begin(&probe(&format!("serve {inward}"))).unwrap();
    assert_eq!(output.line(), inward.to_string());
    let mut text = String::new();
    TcpStream::connect(("127.0.0.1", inward)).unwrap().read_to_string(&mut text).unwrap();
    assert_eq!(text, "hello");
}

fn busy_port_is_a_clear_error(mut scene: Scene) {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    scene.layout.published_ports.push(taken.local_addr().unwrap().port());
    assert!(matches!(Jail::start(scene.layout.clone()), Err(JailError::Port(_))));
}
