//! The expected scores were recorded from libvmaf.

use serde_json::{Value, json};

use super::*;

const RADIAL: &str = "kernel_type rbf\ngamma 0.5";
const LINEAR: &str = "kernel_type linear";

fn small_model(kernel: &str, changes: Value) -> Value {
    let mut dict = json!({
        "model_type": "LIBSVMNUSVR",
        "norm_type": "linear_rescale",
        "feature_names": ["VMAF_integer_feature_adm2_score", "VMAF_integer_feature_motion2_score"],
        "slopes": [0.01, 2, 0.1],
        "intercepts": [-0.3, -1, 0.05],
        "model": format!("svm_type nu_svr\n{kernel}\nnr_class 2\ntotal_sv 3\nrho -0.25\nSV\n\
                          0.5 1:0.9 2:0.1\n-0.25 2:0.7\n0.125 1:0.3\n"),
    });
    dict.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({ "model_dict": dict })
}

fn load(file: &Value) -> Result<Model, ModelError> {
    Model::from_json(file.to_string().as_bytes())
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-11, "{actual} is not {expected}");
}

#[track_caller]
fn assert_refused(result: Result<Model, ModelError>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}

#[test]
fn every_kernel_predicts_as_libsvm_does() {
    for (kernel, expected) in [
        (LINEAR, 88.375),
        ("kernel_type polynomial\ndegree 3\ngamma 0.5\ncoef0 0.25", 66.593243359375),
        (RADIAL, 94.16863225682536),
        ("kernel_type sigmoid\ngamma 0.5\ncoef0 0.25", 77.75476183973815),
    ] {
        let model = load(&small_model(kernel, json!({}))).unwrap();
        assert_close(model.predict(&[0.9, 4.0])[0], expected);
    }
}

#[test]
fn transforms_apply_below_between_and_above_their_knots() {
    let knots = json!([[20, 10], [45, 30], [55, 30], [70, 75], [90, 120]]);
    let [polyline, bounded] = [
        json!({"enabled": true, "p0": 1.5, "p1": 0.9, "p2": null, "knots": knots}),
        json!({"enabled": true, "p0": -50, "p1": 2, "out_lte_in": "true"}),
    ]
    .map(|transform| load(&small_model(LINEAR, json!({"score_transform": transform}))).unwrap());
    for (adm, on_polyline, within_bound) in [
        (0.0, -4.35, -48.75),
        (0.5, 30.0, 48.75),
        (0.7, 55.4625, 68.875),
        (0.9, 99.834375, 88.375),
        (1.5, 218.296875, 146.875),
    ] {
        assert_close(polyline.predict(&[adm, 4.0])[0], on_polyline);
        assert_close(bounded.predict(&[adm, 4.0])[0], within_bound);
    }
}

#[test]
fn a_chroma_metric_of_zero_is_estimated_from_luma() {
    let corrected = json!({
        "feature_names": ["adm3", "speed_chroma_uv"],
        "chroma_correction_parameter": 120,
    });
    let corrected = load(&small_model(RADIAL, corrected)).unwrap();
    let plain = load(&small_model(RADIAL, json!({}))).unwrap();
    assert_close(corrected.predict(&[0.9, 0.0])[0], plain.predict(&[0.9, 12.0])[0]);
    assert_eq!(corrected.predict(&[0.9, 3.0]), plain.predict(&[0.9, 3.0]));
}

#[test]
fn members_of_a_collection_predict_as_they_do_alone() {
    let members = [
        small_model(RADIAL, json!({})),
        small_model(LINEAR, json!({})),
        small_model(RADIAL, json!({"slopes": [0.02, 1, 0.2]})),
    ];
    let collection = load(&json!({"0": members[0], "1": members[1], "2": members[2]})).unwrap();
    let alone = members.map(|member| load(&member).unwrap().predict(&[0.9, 4.0])[0]);
    assert_eq!(collection.predict(&[0.9, 4.0])[..3], alone);
}

#[test]
fn options_become_text_with_six_digits() {
    let options = json!([{"a": 1.23456789, "b": 5.0, "c": true, "d": "bilinear"}]);
    let model = load(&small_model(LINEAR, json!({"feature_opts_dicts": options}))).unwrap();
    let texts: Vec<_> = model.inputs()[0].options.iter().map(|(_, text)| text).collect();
    assert_eq!(texts, ["1.23457", "5", "true", "bilinear"]);
    assert_eq!(model.inputs()[1].options, []);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let file = small_model(RADIAL, json!({}));
    let saved = format!("\u{feff}{file:#}\n").replace('\n', "\r\n").replace("\\n", "\\r\\n");
    assert_eq!(Model::from_json(saved.as_bytes()).unwrap(), load(&file).unwrap());
}

#[test]
fn broken_fields_are_named() {
    let svm = |rest: &str| json!({"model": format!("svm_type nu_svr\n{LINEAR}\nrho 0\n{rest}")});
    for (changes, cause) in [
        (json!({"slopes": "steep"}), "model_dict.slopes"),
        (json!({"slopes": [1, 2]}), "need 3 values"),
        (json!({"slopes": [0, 1, 1]}), "slope is 0"),
        (json!({"model_type": "RANDOMFOREST"}), "RANDOMFOREST"),
        (json!({"feature_names": []}), "0 features"),
        (json!({"feature_names": vec!["adm"; 65]}), "65 features"),
        (json!({"feature_opts_dicts": [{"gain": [1]}]}), "\"gain\""),
        (json!({"score_clip": [100, 0]}), "score_clip"),
        (json!({"score_transform": {"knots": [[1, 1]]}}), "knots"),
        (json!({"score_transform": {"knots": [[1, 1], [1, 2]]}}), "knots"),
        (json!({"chroma_correction_parameter": 120}), "adm3"),
        (json!({"model": "svm_type c_svc"}), "not a regression"),
        (svm("total_sv 4000000000\nSV\n"), "limit"),
        (svm("total_sv 2\nSV\n1 1:1"), "1 vectors follow"),
        (svm("total_sv 1\nSV\n1 3:1"), "index \"3\""),
        (svm("total_sv 1\nSV\n1 0:1"), "index \"0\""),
        (svm("total_sv 1\nSV\n1 1:nan"), "not a finite number"),
    ] {
        assert_refused(load(&small_model(LINEAR, changes)), cause);
    }
}

#[test]
fn broken_files_are_explained() {
    let member = small_model(LINEAR, json!({}));
    let stranger = small_model(LINEAR, json!({"feature_names": ["a", "b"]}));
    assert_refused(load(&json!({"0": member, "2": member})), "member 1 of the collection");
    assert_refused(load(&json!({"0": member, "1": stranger})), "other features");
    assert_refused(load(&json!([])), "model_dict");
    assert_refused(Model::from_json(b""), "empty");
    assert_refused(Model::from_json(b"{\"model_dict\": {"), "line 1");
    assert_refused(Model::from_json(b"\xff\xfe{\0}\0"), "UTF-8");
    assert_refused(Model::from_json(&vec![b'['; 100_000]), "recursion limit");
    assert_refused(Model::from_json(&vec![b' '; MAX_FILE_SIZE + 1]), "16 MiB");

    let pickle = tempfile::Builder::new().suffix(".pkl").tempfile().unwrap();
    assert_refused(Model::from_path(&pickle), ".pkl is not a valid model: Python pickles");
}

#[cfg(feature = "builtin-models")]
mod builtin {
    use super::*;

    const SOFT: [f64; 6] = [
        0.9434615069247936,
        4.2143270861464766,
        0.3819071352481842,
        0.7992383241653442,
        0.8892005681991577,
        0.9365079402923584,
    ];
    const SHARPENED: [f64; 6] = [
        1.0255716651761797,
        4.2143270861464766,
        0.4101235866546631,
        0.9084920883178711,
        0.9824384450912476,
        0.9996767640113831,
    ];

    #[test]
    fn all_load_and_are_parsed_once() {
        let is_required = |name: &&str| !name.starts_with("hdr_");
        assert_eq!(Model::builtin_names().filter(is_required).count(), 17);
        for name in Model::builtin_names() {
            let [first, second] = [name; 2].map(|name| Model::builtin(name).unwrap());
            assert!(Arc::ptr_eq(&first.regression, &second.regression));
        }
        assert_refused(Model::builtin("vmaf_v9"), "vmaf_v0.6.1neg");
    }

    #[test]
    fn v0_follows_the_clip_and_transform_flags() {
        let model = Model::builtin("vmaf_v0.6.1").unwrap();
        assert_close(model.predict(&SOFT)[0], 81.19659095351699);
        assert_close(model.clone().with_transform(true).predict(&SOFT)[0], 95.3877054392085);
        assert_eq!(model.predict(&SHARPENED), [100.0]);
        assert_close(model.with_clip(false).predict(&SHARPENED)[0], 107.40944579150135);
    }

    #[test]
    fn v1_keeps_its_own_transform_and_range() {
        let model = Model::builtin("vmaf_v1.0.16_3d0h_2160").unwrap().with_transform(false);
        let metrics = [0.0, 2.2795376777648926, 0.9826825667934218, 10.224921147852768];
        assert_close(model.predict(&metrics)[0], 107.0478025411891);
    }

    #[test]
    fn a_collection_gives_members_and_statistics() {
        let model = Model::builtin("vmaf_b_v0.6.3").unwrap();
        let (suffixes, scores) = (model.output_suffixes(), model.predict(&SOFT));
        assert_eq!((suffixes.len(), scores.len()), (25, 25));
        for (position, suffix, expected) in [
            (0, "", 79.81099796886029),
            (1, "_0001", 80.24371782102557),
            (20, "_0020", 78.56762888052653),
            (21, "_bagging", 79.28065488264943),
            (22, "_stddev", 1.2501611264227956),
            (23, "_ci_p95_lo", 77.41067098218389),
            (24, "_ci_p95_hi", 81.49099341856527),
        ] {
            assert_eq!(suffixes[position], suffix);
            assert_close(scores[position], expected);
        }
        assert_eq!(model.without_bootstrap().predict(&SOFT), scores[..1]);
    }
}

#[test]
fn a_fingerprint_follows_the_scores_and_nothing_else() {
    let with = |changes| load(&small_model(RADIAL, changes)).unwrap();
    let extras = json!({"score_clip": [0, 100], "score_transform": {"p0": 1.0, "p1": 0.5}});
    let model = with(extras);
    // Stored parts hold fingerprints, so this value must never change.
    assert_eq!(model.fingerprint(), 9_157_634_457_310_838_143);
    let overloaded = |key, value| {
        let mut model = model.clone();
        model.overload("motion", key, value).unwrap();
        assert!(model.sets_option("motion", key) && !model.sets_option("adm", key));
        model
    };
    for same in [model.clone().with_name("other"), overloaded("motion_fps_weight", "1.0")] {
        assert_eq!(same.fingerprint(), model.fingerprint());
    }
    let others = [
        overloaded("motion_fps_weight", "2"),
        model.clone().with_clip(false),
        model.clone().with_transform(true),
        with(json!({"score_clip": [0, 100], "slopes": [0.01, 2, 0.2]})),
        load(&small_model(LINEAR, json!({"score_clip": [0, 100]}))).unwrap(),
    ];
    let mut all: Vec<_> = others.iter().chain([&model]).map(Model::fingerprint).collect();
    all.sort_unstable();
    assert!(all.is_sorted_by(|a, b| a < b));
}

#[test]
fn unknown_keys_are_named() {
    let model = load(&small_model(LINEAR, json!({"viewing_angle": {}, "feature_dict": {}})));
    assert!(matches!(model.unwrap().warnings(), [only] if only.contains("viewing_angle")));
    for name in Model::builtin_names() {
        assert_eq!(Model::builtin(name).unwrap().warnings(), [""; 0]);
    }
}
