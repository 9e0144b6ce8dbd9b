use super::*;
use crate::feature::testing::Check;

fn check() -> Check<AdmPass> {
    let limit = |adm_enhn_gain_limit| Adm { adm_enhn_gain_limit, ..Adm::default() };
    let v1 = Adm { adm_csf_mode: 2, ..limit(1.0) };
    let heaviest =
        Adm { adm_csf_mode: 1, adm_csf_scale: 0.0065, adm_csf_diag_scale: 0.0064, ..limit(3.0) };
    Check::new(17, 17)
        .or_options([limit(100.0), limit(1.0), limit(1.2), v1.clone()])
        .or_options([Adm { adm_norm_view_dist: 5.0, ..v1 }])
        .or_options([heaviest, Adm { adm_skip_aim: true, ..limit(99.9) }])
        .or_options([Adm { adm_skip_scale0: true, ..Adm::default() }])
        .and_sizes((17..=28).map(|side| (side, 45 - side)))
        .and_sizes([(17, 17), (28, 28), (19, 700)])
}

#[test]
fn vector_matches_scalar() {
    check().vector();
}
