use super::{Graph, Precolored};
use crate::Input;

fn read(bytes: impl Into<Vec<u8>>) -> Result<Graph, String> {
    let mut graphs = Input::from_bytes("g", bytes.into()).graphs();
    assert_eq!(graphs.len(), 1);
    graphs.remove(0).map_err(|error| error.to_string())
}

/// All that the graph means, as one line.
fn meaning(bytes: impl Into<Vec<u8>>) -> String {
    let mut graph = read(bytes).unwrap();
    graph.apply(None);
    graph.to_node_link()
}

const DIMACS: &str = "c a square\np edge 4 4\ne 1 2\ne 2 3\ne 3 4\ne 4 1\n";
const APPEL: &str = "Graph 7:\nK=3\n32 --> 0 33\n33 --> 32\n1<->32 33<->34\n";
const CHALLENGE: &str = "% a comment\n4 2\n2 3 -1 0 2 -1\n1 3 25\n";
const LIST: &str = "registers 3\n1 2\n2 3\nmove 1 3 5\nprecolor 2 0\ncost 1 7\n";

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    for (clean, comment) in [(DIMACS, b'c'), (APPEL, b'#'), (CHALLENGE, b'%'), (LIST, b'#')] {
        let utf16 =
            "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
        let variants: [Vec<u8>; 9] = [
            clean.replace('\n', "\r\n").into(),
            clean.replace('\n', "\r").into(),
            format!("\u{feff}{clean}").into(),
            utf16.collect(),
            [&[comment][..], b" caf\xe9\n", clean.as_bytes()].concat(),
            clean.replace(' ', "\t").into(),
            clean.replace('\n', " \n\n   ").into(),
            clean.to_uppercase().into(),
            clean.trim_end().into(),
        ];
        for variant in variants {
            assert_eq!(meaning(variant), meaning(clean));
        }
    }
    assert_eq!(meaning(format!("{DIMACS}e 2 1\ne 1 2\n")), meaning(DIMACS));
    for clean in [DIMACS, APPEL, CHALLENGE] {
        assert_eq!(meaning(format!("My homework, part 2\n{clean}")), meaning(clean));
    }
}

#[test]
fn an_edge_can_be_typed_in_many_ways() {
    let path = meaning("a b\nb c");
    for text in [
        "a -- b -- c",
        "a-b\nb-c",
        "source,target\na,b\nb,c",
        "(a, b)\n(b, c)",
        "a: b\nb --> a c",
        "a b {}\nb - c;",
    ] {
        assert_eq!(meaning(text), path, "{text}");
    }
    assert_eq!(
        meaning("K = 2\na <-> b 3\nprecolored a=1"),
        meaning("colors 2\nmove a b 3\nprecolor a 1")
    );
}

#[test]
fn what_pandas_r_and_python_write_is_read() {
    let path = meaning("0 1\n1 2");
    for text in [
        "edges = [(0, 1), (1, 2)]",
        "G = [\n  [0, 1],\n  [1, 2],\n]",
        "A = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]",
        "Node 0: 1\nNode 1: 0 2\nNode 2: 1",
        "0,1,2\n0,1,0\n1,0,1\n0,1,0",
        ",0,1\n0,0,1\n1,1,2\n2,1,0",
        ",source,target\n0,0,1.0\n1,1,2.0",
        "3\n0 1 0\n0 0 1\n0 0 0",
        "\"\",\"0\",\"1\",\"2\"\n\"2\",0,1,0\n\"1\",1,0,1\n\"0\",0,1,0",
    ] {
        assert_eq!(meaning(text), path, "{text}");
    }
    for text in [
        r#"{"graph": {"a": ["b"], "b": ["a"]}}"#,
        r#"{"source": ["a"], "target": ["b"]}"#,
        r#"{"data": {"nodes": [{"id": 1}], "edges": []}}"#,
        "[\n {\n  \"source\": \"a\",\n  \"target\": \"b\"\n }\n]",
        "e = [(0, 1, 5), (1, 2, 5)]",
        "a: b(3)\nb: a(3)",
        "a,1,5\nb,2,3",
        "source,target,weight\na,b,1\nTotal,,1",
    ] {
        assert!(read(text).is_err(), "{text}");
    }
}

#[test]
fn a_fault_gets_its_line_and_its_cause() {
    for (text, error) in [
        ("p edge 2 1\ne 1 3", "g:2: node 3 is out of range: the nodes are 1 to 2"),
        (
            "p edge 3 3\ne 1 2\ne 2 3\n",
            "g:3: the graph is cut off here: its header promises 3 edges, and 2 are",
        ),
        ("p edge 3 2\ne 1 2\ne 2", "g:3: this line is cut off"),
        ("c\np edge 4000000000 1\ne 1 2", "g:2: a graph has at most 4194304 nodes"),
        ("p edge 99999999999999999999999 1", "g:1: a graph has at most"),
        ("e 1 2", "g:1: an edge comes before the header"),
        ("13\np edge 100 1\n\0\0", "g:2: the file is cut off in the row of node 3"),
        ("Graph 1:\nK=2\n32 --> 33", "g:3: node 33 has no line of its own"),
        ("Graph 1:\nK=2\n32 --> 0\n32<->", "g:4: expected `32 --> 0 33` or `32<->33`"),
        ("3 2\n0 2 -1\n1 3 4", "g:3: node 3 is out of range"),
        ("3 2\n0 2 -1\n1 2", "g:3: the graph is cut off"),
        ("9000000000 2\n0 2 -1", "g:1: a graph has at most"),
        ("a b\nb c d", "g:2: expected one edge"),
        ("3 2\n1 2\n2 3", "g:1: this line could be part of the graph, or count"),
        ("a b\nmove a b -2", "g:2: a cost or a weight is a number from 0"),
        ("colors 2\nprecolor a 2", "g:2: color 2 is out of range"),
        ("a b\nprecolor a=0 b=0", "g: `a` and `b` interfere and are precolored alike"),
        (
            "{\"nodes\":[{\"id\":1}],\n\"links\":[{\"source\":1,\"target\":2}]}",
            "g:2: node `2` is not among",
        ),
        ("{\"nodes\":[\n{\"id\":1}", "g:2: the JSON is cut off"),
    ] {
        let graphs = Input::from_bytes("g", text.as_bytes().to_vec()).graphs();
        let found = graphs[0].as_ref().unwrap_err().to_string();
        assert!(found.starts_with(error), "{found}");
    }
}

#[test]
fn binary_dimacs_has_a_bit_for_each_edge() {
    assert_eq!(meaning(*b"11\np edge 4 4\n\x00\x80\x40\xa0"), meaning(DIMACS));
}

#[test]
fn precolored_nodes_follow_the_convention_that_is_asked_for() {
    let sizes = |way| {
        let mut graph = read(APPEL).unwrap();
        graph.apply(way);
        let graph = graph.interference();
        (graph.nodes().len(), graph.edge_count(), graph.affinities().len())
    };
    let ways = [None, Some(Precolored::Clique), Some(Precolored::Listed), Some(Precolored::Ignore)];
    assert_eq!(ways.map(sizes), [(6, 5, 2), (6, 5, 2), (5, 2, 2), (3, 1, 1)]);
}

#[test]
fn what_is_written_reads_back() {
    let json = meaning("registers r s\na b\nb r\nmove a b 2.5\nallowed a s\ncost b 3");
    assert_eq!(meaning(json.clone()), json);
    assert_eq!(meaning(read(DIMACS).unwrap().to_dimacs()), meaning(DIMACS));
    assert_eq!(meaning(read(CHALLENGE).unwrap().to_challenge().unwrap()), meaning(CHALLENGE));
    let challenge = read(json).unwrap().to_challenge().unwrap();
    assert!(challenge.ends_with("4 2\n0 1 -1\n0 2 -1\n0 3 -1\n2 3 -1\n2 3 2500\n"), "{challenge}");
    for text in [challenge, read(DIMACS).unwrap().to_dimacs(), meaning(LIST) + "\n"] {
        let graphs = Input::from_bytes("g", text.repeat(2).into_bytes()).graphs();
        assert_eq!(
            graphs.into_iter().map(|graph| graph.unwrap().name).collect::<Vec<_>>(),
            ["g", "g#2"]
        );
    }
}

#[test]
fn names_stay_text() {
    let graph = read(r#"{"nodes":[{"id":"a\"\\\n&lt;\ne 1 1"}],"edges":[]}"#).unwrap();
    assert!(graph.to_dot().contains(r#""a\"\\\\n&amp;lt;\\ne 1 1";"#));
    assert_eq!(read(graph.to_dimacs()).unwrap().edges.len(), 0);
}

#[test]
fn a_course_may_write_a_graph_in_many_ways() {
    let clean = meaning("a b \n b c \n c d \n move a c");
    for text in [
        "a: {b} \n b: {a, c} \n c: {b, d} \n a <-> c",
        "Interference graph \n Edges: \n a b \n b c \n c d \n Moves: \n a c",
        "a-b, b-c, c-d \n moves: a-c",
        "(a, b), (b, c), (c, d) \n move a c",
        "V = {a, b, c, d} \n E = {(a,b), (b,c), (c,d)} \n Moves = {(a,c)}",
        "source,target \n a,b \n b: c \n c,d \n move a c",
        "Source;Target;Kind \n a;b \n b;c;edge \n c;d \n a;c;Move",
        "a b {} \n b c {'weight': 2} \n c d \n move a c",
    ] {
        assert_eq!(meaning(text), clean, "{text}");
    }
    for (text, cause) in [
        ("3 \n 0 1 \n 1 2", "count its nodes"),
        ("a-b, b-c", "one edge or two"),
        ("a-b b-c \n c-d d-a", "one edge or two"),
        (r#"{"nodes": [], "Edges": []}"#, "`edges`, in lower case"),
        (r#"{"a": 1}"#, "node-link"),
        ("Graph 1:\nK=2\n32 --> 33 34\n33 --> 32 34\n34 --> 3", "cut off"),
    ] {
        assert!(read(text).unwrap_err().contains(cause), "{text}");
    }
}
