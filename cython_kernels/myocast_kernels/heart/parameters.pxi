# One heart's parameters as the caller gives them, in the units of docs/heart-model.md.
# A row of floats is a Parameters, then a Material for each patch. Python reads the field names from here.

cdef struct Parameters:
    float hr, sbv
    float cvp, cas, cvs, cap
    float rvp, rmv, rcs, ras, rvs, rtv, rcp, rap
    float rmvb, rcsb, rtvb, rcpb
    float mva, ava, tva, pva, eroa_mv, eroa_av, eroa_tv, eroa_pv
    float hr_rest, rate_shortening, force_frequency, cavity_closure
    float pericardium, prestretch, c1_pericardium, c3_pericardium, c4_pericardium
    float map_target, co_target
    float tau_f_plus, tau_f_minus, tau_r_plus, tau_r_minus
    float gamma, theta_f_min, theta_f_max, theta_r_min, theta_r_max
    float fgmax_f_plus, n_f_plus, s50_f_plus, fgmax_f_minus, n_f_minus, s50_f_minus
    float fgmax_r_plus, n_r_plus, s50_r_plus, fgmax_r_minus, n_r_minus, s50_r_minus
    float fr_ratio, t_mem, turnover_f, turnover_r, cross_growth, atrial_growth_f, atrial_growth_r
    float weakening, rv_weakening, stiffening, tau_damage, tau_recovery, tau_softening
    float scar_thinning, scar_expansion, scar_stiffening, tau_scar
    float baroreflex, tau_baroreflex, retention, tau_retention
    float pace


cdef struct Material:
    float am_ref, vw
    float ls_ref, ls_eiso, lsc0, v_max, tr, td, tad, sf_act, c1, c3, c4, t_act, ischemic


cdef enum:
    LFW, RFW, SW, LA, RA, WALLS


cdef inline Material* materials(Parameters* given) noexcept nogil:
    return <Material*> (given + 1)
